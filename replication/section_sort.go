package replication

import (
	"math/bits"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// sorter sorts a section's entities into streaming and sporadic ones. A player's lists differ little from frame to frame,
// so it goes by their differences.
type sorter struct {
	runs                []run
	streaming, sporadic []uint32
	// unusual lists the streaming entities that cannot be copied from a rowCache.
	unusual []unusualRow

	differences []bitset.Difference
	masks       []uint64
	starts      []uint32
}

type run struct{ skip, take uint32 }

type unusualRow struct {
	index int
	// twice says that the older frame sent the entity too.
	twice bool
}

// sort is given what changed in the lane in this tick.
func (s *sorter) sort(in *sectionInput, changed bitset.Set) {
	s.runs, s.unusual, s.streaming = s.runs[:0], s.unusual[:0], s.streaming[:0]
	if in.inBase.Len() == 0 {
		s.sporadic = in.list.Members(s.sporadic, int(in.count), nil)
		return
	}
	// A packet may hold a small part of a frame, so the baseline's list is cut to match.
	lo, hi := in.list.Span(0).Word<<6, (in.list.Span(in.list.Len()-1).Word+1)<<6
	before, inBase := in.inBase.Cut(lo)
	s.differences, s.sporadic = bitset.Differences(s.differences, in.list, inBase), s.sporadic[:0]
	listed := in.list.WithMasks(&s.masks)
	for i := range s.differences {
		d := &s.differences[i]
		for fresh := d.First &^ d.Second; fresh != 0; fresh &= fresh - 1 {
			s.sporadic = append(s.sporadic, d.Word<<6|uint32(bits.TrailingZeros64(fresh)))
			s.masks[d.Index] &= d.Second
		}
	}
	if len(s.sporadic) == int(in.count) {
		return
	}
	s.starts = reused(s.starts, listed.Len()+1)
	s.streaming = listed.Members(s.streaming, int(in.count), s.starts)
	s.findRuns(uint32(before.Count()))
	if in.older != 0 { // otherwise nothing is extrapolated, and there is no cache
		_, inOlder := in.inOlder.Cut(lo)
		inBase, _ = inBase.Cut(hi)
		s.differences = bitset.Differences(s.differences, inBase, inOlder)
		s.findUnusual(in, changed)
	}
}

// findRuns is told how many of the baseline's list come before the differences.
func (s *sorter) findRuns(skipped uint32) {
	// The run under way has skipped that many, and takes the streaming entities from this one on.
	var first uint32
	for i := range s.differences {
		d := &s.differences[i]
		for left := d.Second &^ d.First; left != 0; left &= left - 1 {
			if at := s.starts[d.Index] + uint32(bits.OnesCount64(d.First&d.Second&(left&-left-1))); at > first {
				s.runs, skipped, first = append(s.runs, run{skipped, at - first}), 0, at
			}
			skipped++
		}
	}
	if end := uint32(len(s.streaming)); end > first {
		s.runs = append(s.runs, run{skipped, end - first})
	}
}

// findUnusual goes by the differences between the baseline's list and the older frame's.
func (s *sorter) findUnusual(in *sectionInput, changed bitset.Set) {
	next := 0
	// pass goes on to the first streaming entity from a slot on.
	pass := func(slot uint32) {
		if !in.earlier {
			n, _ := slices.BinarySearch(s.streaming[next:], slot)
			next += n
		}
		for ; next < len(s.streaming) && s.streaming[next] < slot; next++ {
			if !changed.Has(s.streaming[next]) {
				s.unusual = append(s.unusual, unusualRow{next, true})
			}
		}
	}
	for i := range s.differences {
		d := &s.differences[i]
		for slot := range (bitset.Span{Word: d.Word, Mask: d.First &^ d.Second}).All() {
			if pass(slot); next < len(s.streaming) && s.streaming[next] == slot {
				s.unusual = append(s.unusual, unusualRow{next, false})
				next++
			}
		}
	}
	if in.earlier {
		pass(noSlot)
	}
}
