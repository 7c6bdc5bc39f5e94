package decide

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// releases is what the releases of one hold allow.
type releases struct {
	// freeFrom is when they let the hold end, however late it started. It is
	// history.Never if they do not.
	freeFrom time.Duration
	// overApproximate says that the hold may be free sooner, in a way that only a
	// search can work out. Its endings then allow more than the model does.
	overApproximate bool
	// success is a call that succeeded although the release ender had ended the
	// hold. Both are holds.None if there is no such call.
	success, ender int
}

func releasedAt(freeFrom time.Duration) releases {
	return releases{freeFrom: freeFrom, success: holds.None, ender: holds.None}
}

func succeededAfter(success, ender int) releases {
	return releases{freeFrom: history.Never, success: success, ender: ender}
}

func (r releases) possible() bool { return r.ender == holds.None }

// mayRelease reports whether op is a release that was not refused.
func mayRelease(op *history.Op) bool { return op.Kind == history.Release && op.Outcome != history.No }

// releaseOnce reads the releases of a hold that was never re-entered. Only one of
// them can succeed, and no call can succeed after that one:
//
//	A acquire at 0   A release at 1   A release at 1
//	=> lease broken
//
//	A acquire [0, 10]   A release [2, 3]   A renew [4, 5]
//	=> lease broken
//
// A release that may have come before the start does not free the hold whenever
// it starts. Here A's cannot have started before 5, so its release found nothing:
//
//	B acquire at 0   B release at 5   A acquire [1, 10]   A release [2, 3] done   C acquire at 11
//	=> lease broken
func (b *holdBounds) releaseOnce() releases {
	freeFrom, succeeded := history.Never, holds.None
	for _, i := range b.hold.Later {
		op := &b.Ops[i]
		if !mayRelease(op) {
			continue
		}
		if op.Outcome == history.OK {
			if succeeded != holds.None {
				return succeededAfter(i, succeeded)
			}
			succeeded = i
		}
		if holds.End(op) >= max(b.latestStart.at, b.heldUntil.at) {
			freeFrom = min(freeFrom, max(b.heldUntil.at, op.Call))
		}
	}
	if succeeded != holds.None && b.Ops[succeeded].Return < b.heldUntil.at {
		return succeededAfter(b.heldUntil.op, succeeded)
	}
	return releasedAt(freeFrom)
}

// endByReleases returns mustEndBefore and endings, with what the releases of a hold
// that was never re-entered add to them. A release that was over before latestStart
// is an ending of its own, in which the hold starts early enough to meet it:
//
//	A acquire [0, 10]   A release [2, 3] done   B acquire [1, 4]
//	=> lease ok
func (b *holdBounds) endByReleases(mustEndBefore bound, endings []ending) (bound, []ending) {
	for _, i := range b.hold.Later {
		op := &b.Ops[i]
		if !mayRelease(op) {
			continue
		}
		mustEndBefore = b.tightenEnd(mustEndBefore, i)
		if holds.End(op) < b.latestStart.at {
			endings = b.appendEnding(endings, i, holds.None)
		}
	}
	return mustEndBefore, endings
}

// releaseNested reads the releases of a hold with re-entries. The hold is free only
// once each entry has had a release:
//
//	A acquire at 0   A acquire at 1   A release at 2 done   B acquire at 3
//	=> lease broken
//
// If the hold outlived as many releases as it certainly had entries, a re-entry of
// unknown outcome must have taken effect. Each such re-entry excuses one release:
//
//	A acquire at 0   A acquire [1, 2] unknown   A release at 3   A renew at 4
//	=> lease ok
//
//	A acquire at 0   A acquire [1, 2] unknown   A release at 3   A release at 4   A renew at 5
//	=> lease broken
func (b *holdBounds) releaseNested() releases {
	if b.hasOverlappingCalls() {
		r := releasedAt(b.allReleasedBy())
		r.overApproximate = true
		return r
	}
	// These are the calls of the unknown re-entries, and of the releases that can
	// have come after the last success.
	var unknownEntries, lastReleases []time.Duration
	for _, i := range b.hold.Later {
		op := &b.Ops[i]
		switch {
		case op.Kind == history.Acquire && op.Outcome == history.Unknown:
			unknownEntries = append(unknownEntries, op.Call)
		case mayRelease(op) && holds.End(op) >= b.heldUntil.at:
			lastReleases = append(lastReleases, op.Call)
		}
	}
	certainlyBeforeLastSuccess := func(op *history.Op) bool {
		if op.Kind == history.Acquire {
			return op.Outcome == history.OK
		}
		return mayRelease(op) && holds.End(op) < b.heldUntil.at
	}
	used := 0 // how many of unknownEntries must have taken effect
	for i, depth := range b.Depths(b.hold, certainlyBeforeLastSuccess) {
		if depth+used > 0 {
			continue
		}
		if used == len(unknownEntries) || unknownEntries[used] > b.Ops[i].Return {
			return succeededAfter(b.heldUntil.op, i)
		}
		used++
	}
	depth := b.FinalDepth(b.hold, certainlyBeforeLastSuccess) + used
	if depth > len(lastReleases) {
		return releasedAt(history.Never)
	}
	return releasedAt(max(b.heldUntil.at, lastReleases[depth-1]))
}

// changesDepth reports whether op certainly entered or left the hold, if the hold lasted.
func changesDepth(op *history.Op) bool {
	entersOrLeaves := op.Kind == history.Acquire || op.Kind == history.Release
	tookEffect := op.Outcome == history.OK || op.Outcome == history.Done
	return entersOrLeaves && tookEffect
}

// hasOverlappingCalls reports whether two calls that change the depth overlap. To
// count the depth in the order of the calls would then be wrong. Here the re-entry
// reached the server before the release that was called first:
//
//	A acquire at 0   A release [1, 4]   A acquire [2, 3]   A renew at 5
//	=> lease ok
func (b *holdBounds) hasOverlappingCalls() bool {
	lastReturn := b.Ops[b.hold.Acquire].Return
	for _, i := range b.hold.Later {
		op := &b.Ops[i]
		if !changesDepth(op) {
			continue
		}
		if op.Call <= lastReturn {
			return true
		}
		lastReturn = op.Return
	}
	return false
}

// allReleasedBy returns a time by which every entry that the hold may have had was
// released, in whatever order the calls took effect. It may be history.Never.
func (b *holdBounds) allReleasedBy() time.Duration {
	certainlyReleases := func(op *history.Op) bool {
		afterStart := op.Outcome == history.OK || op.Call > b.latestStart.at
		return op.Kind == history.Release && changesDepth(op) && afterStart
	}
	if b.FinalDepth(b.hold, func(op *history.Op) bool { return op.Kind == history.Acquire || certainlyReleases(op) }) > 0 {
		return history.Never
	}
	last := b.heldUntil.at
	for _, i := range b.hold.Later {
		if certainlyReleases(&b.Ops[i]) {
			last = max(last, b.Ops[i].Return)
		}
	}
	return last
}
