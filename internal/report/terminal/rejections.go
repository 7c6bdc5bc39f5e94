package terminal

import (
	"fmt"

	"github.com/locksim/locksim/history"
)

// Rejections says what the resource's fence first turned away, and why.
func Rejections(h history.History) string {
	for _, op := range h.Ops {
		if op.Outcome != history.No || op.Kind != history.Read && op.Kind != history.Write {
			continue
		}
		for _, newer := range h.Ops {
			if (newer.Kind == history.Read || newer.Kind == history.Write) && newer.Lock == op.Lock && newer.Token > op.Token && newer.Call < op.Return {
				return fmt.Sprintf("Each grant comes with a fencing token, a number that rises. The resource had seen %s's token, %d, so at %.1fs it rejected %s's %s, which carried %d.",
					newer.Client, newer.Token, op.Return.Seconds(), op.Client, op.Kind, op.Token)
			}
		}
		return fmt.Sprintf("At %.1fs the resource rejected %s's stale %s.", op.Return.Seconds(), op.Client, op.Kind)
	}
	return "The resource rejected nothing."
}
