package replication

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// listStore holds the lists of entities in the frames that one Encoder has composed, in the order made. Frames point into
// it, so a list that many players are sent is kept once, and none is copied to be remembered.
type listStore struct {
	tick uint32
	// current is being filled, and free is the rest of it.
	current chunk
	free    bitset.Packed
	// full holds the earlier chunks, oldest first.
	full, spare []chunk
	// unused is the fewest that were spare since the last review.
	unused int
}

type chunk struct {
	bitset.Packed
	// lastTick is when it became full, so no list in it is newer.
	lastTick uint32
}

// leastChunk is in spans.
const leastChunk = 512

// begin starts a tick. No list from before the tick needed will be read again.
func (s *listStore) begin(tick, needed uint32) {
	s.tick = tick
	const reviewEvery = 32
	if s.unused = min(s.unused, len(s.spare)); tick%reviewEvery == 0 {
		s.spare = slices.Delete(s.spare, 0, max(0, s.unused-len(s.full)/16-2)) // what a burst has left
		s.unused = len(s.spare)
	}
	done := 0
	for done < len(s.full) && s.full[done].lastTick < needed {
		done++
	}
	s.spare = append(s.spare, s.full[:done]...)
	s.full = slices.Delete(s.full, 0, done)
}

// room returns space for at least n spans. The next call returns the same space, unless it has been kept.
func (s *listStore) room(n int) bitset.Packed {
	if s.free.Len() < n {
		s.nextChunk(n)
	}
	return s.free
}

func (s *listStore) nextChunk(n int) {
	if s.current.Len() > 0 {
		s.full = append(s.full, chunk{s.current.Packed, s.tick})
	}
	last := len(s.spare) - 1
	for ; last >= 0 && s.spare[last].Len() < n; last-- {
		s.spare = slices.Delete(s.spare, last, last+1)
	}
	if last >= 0 {
		s.current = s.spare[last]
		s.spare = slices.Delete(s.spare, last, last+1)
	} else {
		s.current.Packed = bitset.NewPacked(max(leastChunk, 8*n)) // so that little is left over at the end of each
	}
	s.free = s.current.Packed
}

// keep takes a list that was written to the start of the last room.
func (s *listStore) keep(list bitset.Packed) bitset.Packed {
	s.free = s.free.Tail(list.Len())
	return list
}

// pack keeps a copy of spans.
func (s *listStore) pack(spans []bitset.Span) bitset.Packed {
	if len(spans) == 0 {
		return bitset.Packed{}
	}
	return s.keep(bitset.Pack(s.room(len(spans)), spans))
}
