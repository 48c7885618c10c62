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
}

type chunk struct {
	bitset.Packed
	// lastTick is that of the newest list in it.
	lastTick uint32
}

// leastChunk is in spans.
const leastChunk = 256

// begin starts a tick. No list from before the tick needed will be read again.
func (s *listStore) begin(tick, needed uint32) {
	s.tick = tick
	done := 0
	for done < len(s.full) && s.full[done].lastTick < needed {
		done++
	}
	s.spare = append(s.spare, s.full[:done]...)
	s.full = slices.Delete(s.full, 0, done)
	if extra := len(s.spare) - len(s.full) - 4; extra > 0 { // left by a burst
		s.spare = slices.Delete(s.spare, 0, extra)
	}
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
	i := len(s.spare) - 1
	for i >= 0 && s.spare[i].Len() < n {
		i--
	}
	if i >= 0 {
		s.current = s.spare[i]
		s.spare = slices.Delete(s.spare, i, i+1)
	} else { // Chunks grow with their number, and are long enough that little is left over at the end of each.
		s.current.Packed = bitset.NewPacked(max(leastChunk*(1+len(s.full)/2), 4*n))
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
