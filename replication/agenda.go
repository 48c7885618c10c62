package replication

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// offer is what a tick has to send in one lane, before it is cut down to what one player may see. A player who may see all
// of it is sent the very same list as others, which is how they come to share its bytes too.
//
// An entity that is sent at all must also bring the lanes that changed since the baseline but not in this tick, or the
// client could mix two ticks. So must a predicted one, until it is acknowledged. Where that goes for everyone in the lane's
// audience, the entity is in the part. Otherwise it is a rider.
type offer struct {
	part     part
	audience Audience
	riders   []riders
}

// riders are sent only to the players in a narrower audience than the lane's.
type riders struct {
	list     bitset.Packed
	audience Audience
}

// agenda holds the offers for the players with one baseline, and with the same groups on everywhere.
type agenda struct {
	base    uint32
	limited Flags
	offers  []offer
	riders  []riders
}

// agendas holds those of the current tick.
type agendas struct {
	list []agenda
	// changed is by lane, and is filled when first needed.
	changed []bitset.Packed
}

func (a *agendas) reset(lanes int) {
	a.list, a.changed = a.list[:0], reused(a.changed, lanes)
	clear(a.changed)
}

// agenda returns the offers for a player, in the order of their lanes. A player with no baseline gives the current tick.
func (e *Encoder) agenda(base uint32, limited Flags) []offer {
	for i := range e.agendas.list {
		if a := &e.agendas.list[i]; a.base == base && a.limited == limited {
			return a.offers
		}
	}
	return e.newAgenda(base, limited)
}

func (e *Encoder) newAgenda(base uint32, limited Flags) []offer {
	s, all := e.state, &e.agendas
	all.list = slices.Grow(all.list, 1)[:len(all.list)+1]
	a := &all.list[len(all.list)-1]
	a.base, a.limited, a.offers, a.riders = base, limited, a.offers[:0], a.riders[:0]
	for i := range s.lanes {
		changes := &s.lanes[i]
		if all.changed[i].Len() == 0 {
			all.changed[i] = e.lists.pack(changes.now)
		}
		o := offer{part: part{list: all.changed[i], count: int32(changes.count), lane: int16(i)}, audience: s.schema.Lanes[i].Audience.under(limited)}
		if changes.lastEarlier > base {
			e.addEarlier(a, &o)
		}
		if o.part.shared = true; o.part.count > 0 || len(o.riders) > 0 {
			a.offers = append(a.offers, o)
		}
	}
	return a.offers
}

// addEarlier adds to an offer what changed in its lane after the baseline, but not in this tick.
func (e *Encoder) addEarlier(a *agenda, o *offer) {
	s := e.state
	changes := &s.lanes[o.part.lane]
	for tick := a.base + 1; tick < s.tick; tick++ {
		for _, span := range changes.byTick[tick&(s.length-1)] {
			if span.Mask &^= changes.changed.Word(span.Word); span.Mask != 0 {
				e.gather.Or(span)
			}
		}
	}
	e.spans = e.gather.Drain(e.spans[:0])
	earlier, first, certain := e.passing.pack(e.spans), len(a.riders), false
	bring := func(list bitset.Packed, audience Audience) {
		switch audience = audience.And(o.audience).under(a.limited); {
		case list.Len() == 0 || audience.OwnerOnly && audience.OthersOnly:
		case audience == o.audience:
			for span := range list.All() {
				e.gather.Or(span)
			}
			certain = true
		default:
			a.riders = append(a.riders, riders{list, audience})
		}
	}
	for i := range s.changedFor {
		if c := &s.changedFor[i]; c.any {
			bring(e.passing.keep(earlier.And(e.passing.room(earlier.Len()), c.changed)), c.Audience)
		}
	}
	if s.schema.Predicts {
		bring(earlier, Audience{OwnerOnly: true})
	}
	if o.riders = a.riders[first:]; certain {
		o.part.set(e.withGathered(o.part.list))
		o.part.earlier = true
	}
}
