package replication

import (
	"math/bits"

	"github.com/sightline-engine/sightline/internal/bitset"
)

type movingSpan struct {
	bitset.Span
	// cost is what each entity would take as a delta.
	cost int32
}

// Costs are estimates of size, in fractions of a bit.
const (
	costPerBit  = 16
	costPerByte = 8 * costPerBit
)

func costOf(bits, entities int) int32 { return int32(uint32(bits*costPerBit)/uint32(entities)) + 1 }

// revised corrects the cost of one of a frame's total entities by the bits that some of them took. A packet counts for its
// share alone, as the few entities at the end of a frame may be unlike the rest.
func revised(cost int32, bits, entities, total int) int32 {
	if entities == total {
		return costOf(bits, entities)
	}
	return cost + int32(int(costOf(bits, entities)-cost)*entities/total)
}

// plan decides which entities a frame would carry if it had no budget.
func (l *Link) plan(e *Encoder, f *frame) {
	base, inStep := l.state.tick, bitset.Set(nil)
	if l.base != nil {
		base, inStep = l.base.tick, l.inStep
	}
	f.parts, e.moving = f.parts[:0], e.moving[:0]
	offers := e.agenda(base, l.view.Limited)
	for i := range offers {
		o := &offers[i]
		if o.audience.OwnerOnly && len(o.riders) == 0 && !o.part.list.Intersects(l.view.Owned) {
			continue
		}
		f.parts = append(f.parts, o.part)
		p := &f.parts[len(f.parts)-1]
		if o.audience != (Audience{}) || !p.list.In(inStep) {
			l.narrow(e, p, o.audience, inStep)
		}
		if len(o.riders) > 0 {
			l.addRiders(e, p, o.riders)
		}
		if p.count == 0 {
			f.parts = f.parts[:len(f.parts)-1]
		}
	}
	if f.records = (part{}); len(e.moving)+len(e.lost)+len(l.due)+len(l.touched) > 0 {
		l.planRecords(e, f)
	}
}

// narrow cuts an offer's part down to the entities that the player is admitted to and that are in step. It notes the known
// ones that changed and are not in step.
func (l *Link) narrow(e *Encoder, p *part, audience Audience, inStep bitset.Set) {
	const fewOf = 16
	room, stats := e.lists.room(p.list.Len()), &l.lanes[p.lane]
	list := l.view.admitted(room, p.list, audience, stats.few)
	if stats.few = fewOf*list.Len() < p.list.Len(); list.Len() == 0 {
		p.list, p.count = list, 0
		return
	}
	list, e.spans = list.Split(room, inStep, e.spans[:0])
	p.set(e.lists.keep(list))
	for _, span := range e.spans {
		if span.Mask &= l.words[span.Word].known & l.state.lanes[p.lane].changed.Word(span.Word); span.Mask != 0 {
			e.moving = append(e.moving, movingSpan{span, stats.cost})
		}
	}
}

func (l *Link) addRiders(e *Encoder, p *part, riders []riders) {
	found := false
	for i := range riders {
		r := &riders[i]
		for span := range l.view.admitted(e.lists.room(r.list.Len()), r.list, r.audience, true).All() {
			if span.Mask &= l.inStep[span.Word]; span.Mask != 0 {
				e.gather.Or(span)
				found = true
			}
		}
	}
	if found {
		p.set(e.withGathered(p.list))
		p.earlier = true
	}
}

// withGathered returns a list joined with what has been gathered.
func (e *Encoder) withGathered(list bitset.Packed) bitset.Packed {
	e.spans = e.gather.Drain(e.spans[:0])
	return e.lists.keep(list.Or(e.lists.room(list.Len()+len(e.spans)), e.spans))
}

func (l *Link) planRecords(e *Encoder, f *frame) {
	for _, m := range e.moving {
		e.gather.Or(m.Span)
	}
	e.gather.OrAll(l.touched)
	for _, spans := range [...][]bitset.Span{l.due, e.lost} {
		for _, span := range spans {
			span.Mask &= l.behind(span.Word)
			e.gather.Or(span)
		}
	}
	most := min(len(l.words), len(e.moving)+len(l.touched)+len(l.due)+len(e.lost))
	l.due, e.lost = l.due[:0], e.lost[:0]
	f.records.set(e.lists.keep(e.gather.DrainTo(e.lists.room(most))))
}

// eachCost calls fn with each span of a frame from slot lo up to hi, and the cost of each entity in it.
func (l *Link) eachCost(f *frame, lo, hi uint32, fn func(span bitset.Span, cost int32)) {
	for i := range f.parts {
		for span := range f.parts[i].list.Between(lo, hi) {
			fn(span, l.lanes[f.parts[i].lane].cost)
		}
	}
	for span := range f.records.list.Between(lo, hi) {
		fn(span, l.recordCost)
	}
}

// estimate returns the cost of a frame, going by the last one written.
func (l *Link) estimate(f *frame) int {
	cost := int(f.records.count) * int(l.recordCost)
	for i := range f.parts {
		cost += int(f.parts[i].count) * int(l.lanes[f.parts[i].lane].cost)
	}
	return cost
}

func popCount(mask uint64) int32 { return int32(bits.OnesCount64(mask)) }
