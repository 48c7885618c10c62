package systems

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// perimeter lets a Range pass over the resting entities that are well inside it or well outside. While the viewpoint stays
// near the anchor, only those near the edge can cross it.
type perimeter struct {
	// epoch is that of the Space when the group was last decided from centre, or 0.
	epoch  uint64
	centre Vec
	// drawn says that the rest is up to date.
	drawn  bool
	anchor Vec
	// edge holds the resting entities near the edge, as seen from anchor. The first inside of them are in range.
	edge   []point
	inside int
	// moving holds the other entities that are in range.
	moving []uint32
}

const (
	// edgeShare is the part of the radius, to each side of it, that counts as the edge.
	edgeShare = 1.0 / 16
	// mostWoken is how many entities may start to move in one tick before it is quicker to decide everything anew.
	mostWoken = 1024
)

// patrol decides a group by looking only at what can have changed, and reports whether it could. It uses scratch, which is
// empty before and after.
func (v *Visibility) patrol(s *Sight, group int, transferred bool, scratch bitset.Set) bool {
	r, isRange := v.groups.Rules[group].(Range)
	if !isRange || len(v.space.resting.points) == 0 || r.radius < 1e-6 { // whose square is too small to trust
		return false
	}
	if s.perimeters[group] == nil {
		s.perimeters[group] = &perimeter{}
	}
	p, space := s.perimeters[group], v.space
	centre, located := Vec{}, false
	if len(s.viewpoints) == 1 {
		centre, located = space.position(s.viewpoints[0].Index())
	}
	// A tenth of the edge is left over for rounding.
	stride := 0.9 * edgeShare * r.radius
	isNear := func(to Vec) bool { return r.square(centre, to) <= stride*stride }
	follows := located && !transferred && p.epoch == space.epoch && isNear(p.centre) && len(space.woken) <= mostWoken
	if p.centre, p.epoch = centre, space.epoch; !located {
		p.epoch = 0
	}
	if !follows {
		p.drawn = false
		return false
	}

	on := s.View.On[group]
	if !p.drawn {
		p.moving = p.moving[:0]
		for slot := range on.All() {
			if at(space.places, slot).index >= 0 {
				p.moving = append(p.moving, slot)
			}
		}
	}
	if !p.drawn || !isNear(p.anchor) {
		p.draw(r, &space.resting, on, &v.edge)
	}
	turn := func(slot uint32, to bool) {
		if on.Has(slot) != to && !s.View.Owned.Has(slot) {
			on[slot>>6] ^= 1 << (slot & 63)
			s.View.Flips = append(s.View.Flips, bitset.SpanOf(slot))
		}
	}
	p.walk(r, func(slot uint32, to bool) {
		if space.places[slot].index < 0 { // otherwise it has woken, and lies elsewhere
			turn(slot, to)
		}
	})

	v.look = look{v, s.player, s.viewpoints[0], on}
	v.found = r.narrow(&v.look, space.moving.within(v.found[:0], centre, r.radius+r.hysteresis, space.depth(centre, r.depth())), 0)
	mark(scratch, v.found)
	for _, before := range [...][]uint32{p.moving, space.woken} {
		for _, slot := range before {
			if !scratch.Has(slot) {
				turn(slot, false)
			}
		}
	}
	for _, slot := range v.found {
		scratch[slot>>6] = 0
		turn(slot, true)
	}
	p.moving = append(p.moving[:0], v.found...)
	return true
}

// draw finds the edge anew, round the centre. on holds what was in range in the last tick.
func (p *perimeter) draw(r Range, resting *grid, on bitset.Set, scratch *[]point) {
	inner, outer := r.radius*(1-edgeShare), (r.radius+r.hysteresis)*(1+edgeShare)
	found := (*scratch)[:0]
	for _, run := range resting.around(p.centre, outer) {
		points, n := resting.points[run.from:run.to], len(found)
		found = slices.Grow(found, len(points))
		found = found[:n+r.pickBetween(found[n:cap(found)], points, p.centre, inner*inner, outer*outer)]
	}
	if *scratch = found; len(found) > cap(p.edge) {
		p.edge = make([]point, 0, len(found)*3/2)
	}
	edge, inside := p.edge[:len(found)], 0
	for i, e := range found {
		edge[inside], edge[len(edge)-1-i+inside] = e, e
		inside += int(on.Word(e.slot>>6) >> (e.slot & 63) & 1)
	}
	p.edge, p.inside, p.anchor, p.drawn = edge, inside, p.centre, true
}

// walk calls crossed for each entity that has crossed the edge.
func (p *perimeter) walk(r Range, crossed func(slot uint32, inward bool)) {
	outer, outside := r.radius+r.hysteresis, p.inside
	for i := 0; ; {
		if i += r.find(p.edge[i:p.inside], p.centre, outer*outer, false); i == p.inside {
			break
		}
		crossed(p.edge[i].slot, false)
		p.inside--
		p.edge[i], p.edge[p.inside] = p.edge[p.inside], p.edge[i]
	}
	for i := outside; ; i++ {
		if i += r.find(p.edge[i:], p.centre, r.radius*r.radius, true); i == len(p.edge) {
			break
		}
		crossed(p.edge[i].slot, true)
		p.edge[i], p.edge[p.inside] = p.edge[p.inside], p.edge[i]
		p.inside++
	}
}

// square returns the square of the distance between two points, as the range measures it.
func (r Range) square(a, b Vec) float32 {
	gap := a.minus(b)
	if r.flat {
		gap.Z = 0
	}
	return gap.dot(gap)
}

// find returns the index of the first point whose square is below a limit, or of the first whose is not.
//
//go:noinline
func (r Range) find(points []point, centre Vec, limit float32, isBelow bool) int {
	for i := range points {
		if r.square(points[i].Vec, centre) < limit == isBelow {
			return i
		}
	}
	return len(points)
}

//go:noinline
func (r Range) pickBetween(dst, points []point, centre Vec, low, high float32) (n int) {
	for i := range points {
		square := r.square(points[i].Vec, centre)
		dst[n] = points[i]
		n += below(square, high) &^ below(square, low)
	}
	return n
}
