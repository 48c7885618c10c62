package replication

import (
	"math"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// backlog is what a link remembers of the entities that its budget held back.
type backlog struct {
	// waited counts, by slot, the frames that passed an entity over. It is nil while there is no backlog.
	waited []uint16
	// cursor is the word where the next look at a long backlog starts.
	cursor       uint32
	lastRationed uint32
	// steadyShare is the part of the budget that favours deltas, out of wholeShare.
	steadyShare int
	ownDeferred bool
	// joined says that a frame has had no more records to send than the pace.
	joined bool
}

const (
	// maxCandidates bounds the entities that have not changed and are weighed in one frame, so that streaming a first
	// state takes time in proportion to the world.
	maxCandidates = 8192
	// joinPace bounds the entities that have not changed in one frame of a first state, however large the budget, so that
	// the cost of a large world is spread over ticks.
	joinPace = 2048
	// nearPriority is the default priority of an entity with a group on that is off by default, against 1 for the others.
	nearPriority = 8
	wholeShare   = 1024
)

// class orders candidates before their scores do.
type class uint8

const (
	classOwn class = iota
	classInStep
	// classCatchingUp entities were sent whole in the last frame. If they keep being sent until one is acknowledged,
	// they go as deltas from then on.
	classCatchingUp
	classWaiting
	classChosen
)

type candidate struct {
	slot  uint32
	cost  int32
	rank  uint8
	class class
}

// isJoining reports whether a frame has too much of the first state for one tick.
func (b *backlog) isJoining(f *frame) bool {
	b.joined = b.joined || f.records.count <= joinPace
	return !b.joined
}

// ration cuts a frame down to about the given cost, and returns how many entities are left in it.
//
// The player's own go first. A share then goes to keeping entities in step and bringing more into step, and for the rest
// everything competes by priority times frames waited.
func (l *Link) ration(e *Encoder, f *frame, allowance int) int {
	lengthen(&l.waited, 64*len(l.words))
	mostResting := maxCandidates
	if !l.joined && allowance > joinPace*int(l.recordCost) {
		mostResting = joinPace
	}
	if movingCost := l.gatherCandidates(e, f, mostResting); l.lastRationed != f.tick { // a second try sees only what the first kept
		l.lastRationed = f.tick
		l.reviseSteadyShare(movingCost, allowance)
	}
	share := allowance * l.steadyShare / wholeShare

	spent, chosen := 0, 0
	take := func(from, to class, limit int) {
		cost, n := choose(e.candidates, from, to, limit-spent)
		spent, chosen = spent+cost, chosen+n
	}
	take(classOwn, classOwn, allowance*7/8)
	if share > 0 {
		take(classInStep, classInStep, share*7/8)
		take(classCatchingUp, classCatchingUp, share*3/4)
	}
	take(classInStep, classWaiting, allowance)
	take(classOwn, classOwn, allowance)
	// However large the entities and however small the budget, one of the player's own and one other get through.
	chosen += chooseOneIfNone(e.candidates, func(c candidate) bool { return l.isMine(c.slot) })
	chosen += chooseOneIfNone(e.candidates, func(c candidate) bool { return !l.isMine(c.slot) })

	for _, c := range e.candidates {
		if c.class == classChosen {
			e.marked.Add(c.slot)
		} else {
			l.waited[c.slot] = min(l.waited[c.slot], math.MaxUint16-1) + 1
		}
	}
	l.keepMarked(e, f)
	clear(e.marked)
	return chosen
}

// reviseSteadyShare gives deltas the whole budget if those of all that moves would fit, as the link is then merely catching
// up. The estimate can be far too high, because an entity's first deltas are its dearest and only deltas that are sent
// correct it. So the share takes a few round trips to fall, and a little is left unless the case is hopeless.
func (l *Link) reviseSteadyShare(movingCost, allowance int) {
	const hopeless, leastShare = 8, wholeShare / 8
	frames := max(16, 4*min(int(l.congestion.roundTrip), int(l.state.length))/int(l.state.session.SendEvery))
	l.steadyShare = l.steadyShare * (frames - 1) / frames
	if movingCost <= allowance*3/4 {
		l.steadyShare = wholeShare
	} else if movingCost <= hopeless*allowance {
		l.steadyShare = max(l.steadyShare, leastShare)
	}
}

func (l *Link) isMine(slot uint32) bool { return l.mine(slot>>6)>>(slot&63)&1 != 0 }

// gatherCandidates lists a frame's entities, and returns what the changed ones would cost as deltas.
func (l *Link) gatherCandidates(e *Encoder, f *frame, mostResting int) (movingCost int) {
	e.candidates = e.candidates[:0]
	e.costs = reused(e.costs, 64*len(l.words))
	e.marked.Grow(len(l.words))
	for _, p := range f.parts {
		for span := range p.list.All() {
			e.gather.Or(span)
		}
	}
	e.spans = e.gather.Drain(e.spans[:0])
	for _, span := range e.spans {
		for slot := range span.All() {
			e.costs[slot] = 0
		}
	}
	for _, p := range f.parts {
		for span := range p.list.All() {
			for slot := range span.All() {
				e.costs[slot] += l.lanes[p.lane].cost
			}
		}
	}
	for _, span := range e.spans {
		for slot := range span.All() {
			movingCost += int(e.costs[slot])
			l.addCandidate(e, slot, e.costs[slot], classInStep)
		}
	}

	// Whether an entity that was touched in this frame also changed can depend on a value that was hidden until now.
	for _, span := range l.touched {
		e.marked[span.Word] |= span.Mask
	}
	for _, m := range e.moving {
		m.Mask &^= e.marked[m.Word]
		movingCost += int(popCount(m.Mask) * m.cost)
		e.gather.Or(m.Span)
	}
	clear(e.marked)

	// Ties go by this order, so it must be the same in each frame for an entity to be sent often enough to catch up.
	for span := range f.records.list.All() {
		span.Mask &= e.gather.Word(span.Word)
		for slot := range span.All() {
			if l.waited[slot] == 0 {
				l.addCandidate(e, slot, l.recordCost, classCatchingUp)
			} else {
				l.addCandidate(e, slot, l.recordCost, classWaiting)
			}
		}
	}
	records := f.records.list
	first, resting := records.Words(0, 64*l.cursor).Len(), 0
	for i := range records.Len() {
		span := records.Span((first + i) % records.Len())
		if span.Mask &^= e.gather.Word(span.Word); resting < mostResting {
			resting += int(popCount(span.Mask))
			l.cursor = span.Word + 1
		} else {
			span.Mask &= l.mine(span.Word) | l.view.near(span.Word)
		}
		for slot := range span.All() {
			l.addCandidate(e, slot, l.recordCost, classWaiting)
		}
	}
	e.spans = e.gather.Drain(e.spans[:0])
	return movingCost
}

func (l *Link) addCandidate(e *Encoder, slot uint32, cost int32, c class) {
	priority := float32(1)
	if e.Priority != nil && l.knows(slot) {
		priority = e.Priority(l.player, NetID{slot, l.state.slots[slot].generation})
	} else if l.knows(slot) && l.view.near(slot>>6)>>(slot&63)&1 != 0 {
		priority = nearPriority
	}
	if !(priority >= 1.0/16) {
		priority = 1.0 / 16
	}
	if l.isMine(slot) {
		c = classOwn
	}
	// A float's exponent and first three fraction bits are its logarithm, to an eighth of a doubling.
	score := min(priority, 256) * (float32(l.waited[slot]) + 1)
	rank := uint8(math.Float32bits(score)>>20 - math.Float32bits(1.0/16)>>20)
	e.candidates = append(e.candidates, candidate{slot, cost, rank, c})
}

// choose marks the best candidates of some classes that cost up to limit. It counts ranks rather than sorting them.
func choose(candidates []candidate, from, to class, limit int) (cost, chosen int) {
	var byRank [256]int
	for _, c := range candidates {
		if c.class >= from && c.class <= to {
			byRank[c.rank] += int(c.cost)
		}
	}
	edge := len(byRank) - 1
	for ; edge >= 0 && byRank[edge] <= limit; edge-- {
		limit -= byRank[edge]
	}
	for i := range candidates {
		c := &candidates[i]
		if c.class < from || c.class > to || int(c.rank) < edge || int(c.rank) == edge && int(c.cost) > limit {
			continue
		}
		if int(c.rank) == edge {
			limit -= int(c.cost)
		}
		c.class = classChosen
		cost, chosen = cost+int(c.cost), chosen+1
	}
	return cost, chosen
}

func chooseOneIfNone(candidates []candidate, among func(candidate) bool) int {
	best := -1
	for i, c := range candidates {
		if !among(c) {
			continue
		}
		if c.class == classChosen {
			return 0
		}
		if best < 0 || c.rank > candidates[best].rank {
			best = i
		}
	}
	if best < 0 {
		return 0
	}
	candidates[best].class = classChosen
	return 1
}

// keepMarked removes the unmarked entities from a frame, and puts them behind.
func (l *Link) keepMarked(e *Encoder, f *frame) {
	for p := range f.allParts() {
		for span := range p.list.All() {
			span.Mask &^= e.marked[span.Word]
			l.ownDeferred = l.ownDeferred || span.Mask&l.mine(span.Word) != 0
			e.gather.Or(span)
		}
		p.set(e.lists.keep(p.list.And(e.lists.room(p.list.Len()), e.marked)))
	}
	f.parts = slices.DeleteFunc(f.parts, func(p part) bool { return p.count == 0 })
	e.spans = e.gather.Drain(e.spans[:0])
	for _, span := range e.spans {
		l.touch(span)
	}
	l.due = append(l.due, e.spans...)
}

// served restarts the wait of the entities in a frame, and frees the counts a while after the backlog has cleared.
func (l *Link) served(f *frame, keptTicks uint32) {
	if f.tick-l.lastRationed > keptTicks {
		l.waited, l.steadyShare, l.due = nil, 0, append([]bitset.Span(nil), l.due...)
		return
	}
	for p := range f.allParts() {
		for span := range p.list.All() {
			for slot := range span.All() {
				if int(slot) < len(l.waited) {
					l.waited[slot] = 0
				}
			}
		}
	}
}
