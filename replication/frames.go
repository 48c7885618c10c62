package replication

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// pendingHistories bounds the memory of a link that hears nothing: it waits for this many times the history's length of
// frames, which is four seconds or more. Older frames count as lost.
const pendingHistories = 4

// frame is what one tick sent to one client, kept until its fate is known. Its lists are in a listStore, until it is
// detached.
type frame struct {
	tick uint32
	// judged frames can gain no more acknowledgements. Of retried ones, the lost entities have been sent again.
	judged, retried, detached bool
	// missing has a bit for each packet that has not been acknowledged.
	missing uint64
	bytes   int
	// Packet i carried the slots from ends[i-1] up to ends[i].
	ends []uint32
	// parts holds the entities sent as deltas, in the order of their lanes, and records those sent whole.
	parts   []part
	records part
	// touched lists the entities that fell behind in this frame, in any order.
	touched bitset.Packed
	pieces  []piece

	// Most frames need no more than this, and so lie in one stretch of memory.
	firstEnds  [2]uint32
	firstParts [3]part
}

// part is some of a frame's entities.
type part struct {
	list  bitset.Packed
	count int32
	lane  int16
	// shared says that list is an offer's, and earlier that not all of it changed in this lane in this tick.
	shared, earlier bool
}

func (p *part) set(list bitset.Packed) { p.list, p.count, p.shared = list, int32(list.Count()), false }

type piece struct {
	extent
	packet, stream uint8
}

func (f *frame) tickOrZero() uint32 {
	if f == nil {
		return 0
	}
	return f.tick
}

// list returns what a frame, which may be nil, sent in a lane.
func (f *frame) list(lane int16) bitset.Packed {
	if f != nil {
		for i := range f.parts {
			if f.parts[i].lane == lane {
				return f.parts[i].list
			}
		}
	}
	return bitset.Packed{}
}

// allParts yields the parts and then the records.
func (f *frame) allParts() iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for i := range f.parts {
			if !yield(&f.parts[i]) {
				return
			}
		}
		yield(&f.records)
	}
}

// detach copies the lists, so that a client that has stopped answering does not keep those of all the others in memory.
func (f *frame) detach() {
	for p := range f.allParts() {
		p.list = p.list.Clone()
	}
	f.touched, f.detached = f.touched.Clone(), true
}

// eachEntity calls fn with the entities of the given packets: their whole records, and with deltas also the rest.
func (f *frame) eachEntity(packets uint64, deltas bool, fn func(bitset.Span)) {
	for packets &= 1<<len(f.ends) - 1; packets != 0; packets &= packets - 1 {
		i, lo := bits.TrailingZeros64(packets), uint32(0)
		if i > 0 {
			lo = f.ends[i-1]
		}
		for span := range f.records.list.Between(lo, f.ends[i]) {
			fn(span)
		}
		for j := 0; deltas && j < len(f.parts); j++ {
			for span := range f.parts[j].list.Between(lo, f.ends[i]) {
				fn(span)
			}
		}
	}
}

// frames is a link's record of what it has sent.
type frames struct {
	// base and older are the newest two frames acknowledged in full, if there are any within the history.
	base, older *frame
	// pending holds the frames since, oldest first.
	pending     []*frame
	spare       []*frame
	newestAcked uint32
}

func (fs *frames) newFrame(tick uint32) *frame {
	last := len(fs.spare) - 1
	if last < 0 {
		f := &frame{tick: tick}
		f.ends, f.parts = f.firstEnds[:0], f.firstParts[:0]
		return f
	}
	f := fs.spare[last]
	fs.spare = fs.spare[:last]
	f.tick, f.judged, f.retried = tick, false, false
	return f
}

func (fs *frames) recycle(f *frame) {
	const kept = 8
	if f != nil && len(fs.spare) < kept && !f.detached {
		fs.spare = append(fs.spare, f)
	}
}

// resolve acts on the acknowledgements received so far. A client applies no packet older than its newest, so once it
// acknowledges a frame, whatever it has not acknowledged of earlier ones is lost for certain.
func (l *Link) resolve(e *Encoder) {
	tick := l.state.tick
	complete, judged := 0, 0 // how many pending frames reach to the newest of each kind
	for i, f := range l.pending {
		whole := f.missing == 0
		if !whole && f.tick >= l.newestAcked && len(l.pending)-i < pendingHistories*int(l.state.length) {
			break
		}
		if judged = i + 1; whole {
			complete = i + 1
		}
		if !f.judged {
			l.judge(f)
		}
	}
	if complete > 0 {
		l.settle(e, complete)
		judged -= complete
	}
	if l.older != nil && tick-l.older.tick >= l.state.length {
		l.recycle(l.older)
		l.older = nil
	}
	if l.base != nil && tick-l.base.tick >= l.state.length {
		l.recycle(l.base)
		l.base = nil
	}
	if l.base == nil && judged > 0 {
		l.settle(e, judged)
		judged = 0
	}
	for i := 0; i < len(l.pending) && tick-l.pending[i].tick >= l.state.length; i++ {
		if !l.pending[i].detached {
			l.pending[i].detach()
		}
	}
	// The next whole frame would show which of the lost entities have been sent since. If none comes, do not wait.
	const patience = 3
	for _, f := range l.pending[:max(0, judged-patience)] {
		if !f.retried {
			f.retried = true
			f.eachEntity(f.missing, true, l.touch)
		}
	}
}

// judge gives the fate of a frame's packets to the streams and to congestion control.
func (l *Link) judge(f *frame) {
	f.judged = true
	for _, p := range f.pieces {
		if f.missing>>p.packet&1 == 0 {
			l.streams[p.stream].ack(p.extent)
		} else {
			l.streams[p.stream].lose(p.extent)
		}
	}
	l.congestion.judged(f.tick, f.bytes, len(f.ends), bits.OnesCount64(f.missing))
}

// settle retires the oldest n pending frames.
func (l *Link) settle(e *Encoder, n int) {
	firstLost, anyRecords := n, false
	for i, f := range l.pending[:n] {
		if anyRecords = anyRecords || f.records.count > 0; f.missing != 0 {
			firstLost = min(firstLost, i)
		}
	}
	if anyRecords || firstLost < n {
		l.decideInStep(e, n, firstLost)
	}
	for _, f := range l.pending[:n] {
		if f.missing == 0 {
			l.recycle(l.older)
			l.base, l.older = f, l.base
		} else {
			l.recycle(f)
		}
	}
	l.pending = l.pending[:copy(l.pending, l.pending[n:])]
}

// decideInStep puts behind the entities that the oldest n pending frames lost, and in step those that arrived and have not
// fallen behind again since. The last frame to carry an entity decides. Going from the newest reads each frame once, however
// many a client acknowledges together.
func (l *Link) decideInStep(e *Encoder, n, firstLost int) {
	e.marked.Grow(len(l.words))
	again, decided, anyAgain := e.marked[:len(l.words)], &e.gather, len(l.touched) > 0
	for _, span := range l.touched {
		again[span.Word] |= span.Mask
	}
	arrived := func(s bitset.Span) {
		s.Mask &^= again[s.Word]
		l.arrived(s, decided.Set[s.Word])
		decided.Or(s)
	}
	lost := func(s bitset.Span) {
		if s.Mask &^= decided.Word(s.Word); s.Mask != 0 {
			l.inStep[s.Word] &^= s.Mask
			e.lost = append(e.lost, s)
			decided.Or(s)
		}
	}
	for i, f := range slices.Backward(l.pending) {
		if i < n && firstLost == n {
			l.allArrived(f.records.list, again)
		} else if i < n {
			// Deltas come only from entities that were in step, which matters only if an earlier loss says otherwise.
			f.eachEntity(^f.missing, i > firstLost, arrived)
			f.eachEntity(f.missing, true, lost)
		}
		if i > 0 {
			f.touched.AddTo(again)
			anyAgain = anyAgain || f.touched.Len() > 0
		}
	}
	if anyAgain {
		clear(again)
	}
	if firstLost < n {
		e.spans = decided.Drain(e.spans[:0])
	}
}

// arrived notes that the client has the newest record of some entities, and puts in step those that were not lost since.
func (l *Link) arrived(s bitset.Span, lostSince uint64) {
	w := &l.words[s.Word]
	w.unsure &^= s.Mask
	if l.inStep[s.Word] |= s.Mask & w.known &^ lostSince; int(s.Word) < len(l.disowned) {
		l.disowned[s.Word] &^= s.Mask
	}
}

// allArrived is arrived for a list, but for the entities that have fallen behind again.
//
//go:noinline
func (l *Link) allArrived(records bitset.Packed, again bitset.Set) {
	for s := range records.All() {
		s.Mask &^= again[s.Word]
		l.arrived(s, 0)
	}
}
