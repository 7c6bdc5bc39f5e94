package terminal

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
)

// Rejections tells of the first read or write that the resource rejected, and of the newer token that it had seen.
func Rejections(h history.History) string {
	first := slices.IndexFunc(h.Ops, func(op history.Op) bool { return holds.IsAccess(&op) && op.Outcome == history.No })
	if first < 0 {
		return "The resource rejected nothing."
	}
	rejected := h.Ops[first]
	at := timeline.Seconds(rejected.Return, 1)
	for _, newer := range h.Ops {
		sameResource := holds.IsAccess(&newer) && newer.Lock == rejected.Lock
		if sameResource && newer.Token > rejected.Token && newer.Call < rejected.Return {
			return fmt.Sprintf("Each grant comes with a fencing token, a number that rises. "+
				"The resource had seen %s's token, %d, so at %s it rejected %s's %s, which carried %d.",
				newer.Client, newer.Token, at, rejected.Client, rejected.Kind, rejected.Token)
		}
	}
	return fmt.Sprintf("At %s the resource rejected %s's stale %s.", at, rejected.Client, rejected.Kind)
}
