package systems

import (
	"slices"

	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// perimeter lets a Range pass over the entities that are well inside it or well outside. Until they or the viewpoint have
// gone some way, only those near its edge can cross it.
type perimeter struct {
	// The group was last decided from centre, when the Space had this epoch and odometer. epoch is 0 if it was not.
	centre   Vec
	epoch    uint64
	odometer float64
	// drawn says that the edges are up to date.
	drawn           bool
	moving, resting edge
	// movers holds the slots of the moving edge, whose points are only borrowed for the length of a patrol.
	movers []uint32
	// mostMovers is how many they may come to be before the edge is drawn anew.
	mostMovers int
}

// edge holds the entities of one grid that were near the edge of a range.
type edge struct {
	// The first inside of the points are in range.
	points []point
	inside int
	// They were found from anchor, when the Space had this odometer.
	anchor   Vec
	odometer float64
}

type edgeScratch struct {
	found, moving []point
	// These are the most that any perimeter has needed room for.
	mostMovers, mostResting int
}

const (
	// These parts of the radius, to each side of it, count as near the edge.
	movingShare, restingShare = 1.0 / 8, 1.0 / 16
	// trustedShare of that may be travelled. The rest is for rounding.
	trustedShare = 0.9
	// strideShare is the part of the radius that an entity may move in one step, and still be left to the edges.
	strideShare = 1.0 / 48
)

// patrol decides a group by looking only at what can have changed, and reports whether it could.
func (v *Visibility) patrol(s *Sight, group int, transferred bool) bool {
	r, isRange := v.groups.Rules[group].(Range)
	if !isRange || r.radius < 1e-6 { // whose square is too small to trust
		return false
	}
	if s.perimeters[group] == nil {
		s.perimeters[group] = &perimeter{}
	}
	p, space, on, scratch := s.perimeters[group], v.space, s.View.On[group], &v.edges
	if !p.follow(r, space, s.viewpoints) || transferred {
		p.drawn = false
		return false
	}
	if !p.drawn || len(p.movers) > p.mostMovers ||
		r.travelled(p.centre, p.moving.anchor, space.odometer-p.moving.odometer) > trustedShare*movingShare {
		p.moving.draw(r.pick(&scratch.found, movingShare, space.sorted(), p.centre), &scratch.moving, p, on)
		p.mostMovers = len(p.moving.points)*5/4 + 8
		if p.movers = withRoom(p.movers, p.mostMovers, &scratch.mostMovers); !p.drawn {
			p.moving.odometer -= float64(r.radius) * movingShare * float64(s.player%8) / 8 // so that players take turns to draw
		}
	} else {
		scratch.moving = slices.Grow(scratch.moving[:0], len(p.movers))
		p.moving.points = locate(scratch.moving, p.movers, space.places)
	}
	if len(space.resting.points) == 0 {
		p.resting = edge{}
	} else if !p.drawn || r.travelled(p.centre, p.resting.anchor, 0) > trustedShare*restingShare {
		found := r.pick(&scratch.found, restingShare, &space.resting, p.centre)
		p.resting.points = withRoom(p.resting.points, len(found), &scratch.mostResting)
		p.resting.draw(found, &p.resting.points, p, on)
	}
	p.drawn = true

	turn := func(slot uint32, to bool) {
		if on.Has(slot) != to && !s.View.Owned.Has(slot) {
			on[slot>>6] ^= 1 << (slot & 63)
			v.flips = append(v.flips, bitset.SpanOf(slot))
		}
	}
	crossed := func(e point, inward bool) {
		if now := &space.places[e.slot]; now.index != 0 && now.Vec == e.Vec { // otherwise it is unsettled, or has been
			turn(e.slot, inward)
		}
	}
	p.moving.walk(r, p.centre, crossed)
	p.resting.walk(r, p.centre, crossed)

	inner, outer := r.band(movingShare)
	for rest := space.unsettled; ; rest = rest[1:] {
		if rest = rest[r.findConcerned(rest, p.moving.anchor, outer, on):]; len(rest) == 0 {
			break
		}
		e, radius := rest[0], r.radius
		if on.Has(e.slot) {
			radius += r.hysteresis
		}
		inRange := r.square(e.Vec, p.centre) < radius*radius
		turn(e.slot, inRange)
		// The centre may yet go to any side of the anchor, so that is what the edge is measured from.
		if square := r.square(e.Vec, p.moving.anchor); square >= inner && square < outer {
			p.moving.add(e, inRange)
		}
	}
	p.movers = slotsOf(p.movers, p.moving.points)
	scratch.moving, p.moving.points = p.moving.points, nil
	return true
}

// follow moves the centre, and reports whether little enough has happened since the last tick to go by the edges.
func (p *perimeter) follow(r Range, space *Space, viewpoints []ecs.Entity) bool {
	lastCentre, lastEpoch, lastOdometer, located := p.centre, p.epoch, p.odometer, false
	if len(viewpoints) == 1 {
		p.centre, located = space.position(viewpoints[0].Index())
	}
	if p.epoch, p.odometer = space.epoch, space.odometer; !located {
		p.epoch = 0
		return false
	}
	// Past this, it is quicker to search the grids.
	mostUnsettled := 64 + 2*len(p.resting.points) + len(p.movers)
	return lastEpoch == p.epoch && len(space.unsettled) <= mostUnsettled &&
		r.travelled(p.centre, lastCentre, 0) <= trustedShare*restingShare &&
		r.travelled(p.centre, lastCentre, p.odometer-lastOdometer) <= trustedShare*movingShare
}

// travelled bounds, in radii, how much nearer or farther an entity can be after it and the centre have moved.
func (r Range) travelled(centre, from Vec, entity float64) float32 {
	return (sqrt(r.square(centre, from)) + float32(entity)) / r.radius
}

// band returns the squares of the distances between which an entity is near the edge.
func (r Range) band(share float32) (inner, outer float32) {
	inner, outer = r.radius*(1-share), r.radius*(1+share)+r.hysteresis
	return inner * inner, outer * outer
}

// pick returns the points of a grid that are near the edge, in *scratch.
func (r Range) pick(scratch *[]point, share float32, g *grid, centre Vec) []point {
	inner, outer := r.band(share)
	found := (*scratch)[:0]
	for _, run := range g.around(centre, sqrt(outer)) {
		points, n := g.points[run.from:run.to], len(found)
		found = slices.Grow(found, len(points))
		found = found[:n+r.pickBetween(found[n:cap(found)], points, centre, inner, outer)]
	}
	*scratch = found
	return found
}

// withRoom returns an empty list with room for n. It allows for as many as others have needed, within reason, so that it
// seldom has to grow again.
func withRoom[T any](list []T, n int, most *int) []T {
	if *most = max(*most, n); n < cap(list) {
		return list[:0]
	}
	return make([]T, 0, max(2*n, min(*most*3/2, 6*n)))
}

// draw makes the edge of what was found round a perimeter's centre. on holds what was in range in the last tick.
func (e *edge) draw(found []point, storage *[]point, p *perimeter, on bitset.Set) {
	*storage = slices.Grow((*storage)[:0], len(found))
	points, inside := (*storage)[:len(found)], 0
	for i, f := range found {
		points[inside], points[len(points)-1-i+inside] = f, f
		inside += int(on.Word(f.slot>>6) >> (f.slot & 63) & 1)
	}
	*e = edge{points, inside, p.centre, p.odometer}
}

//go:noinline
func locate(dst []point, slots []uint32, places []place) []point {
	dst = dst[:len(slots)]
	for i, slot := range slots {
		dst[i] = point{places[slot].Vec, slot}
	}
	return dst
}

func slotsOf(dst []uint32, points []point) []uint32 {
	dst = slices.Grow(dst[:0], len(points))[:len(points)]
	for i := range points {
		dst[i] = points[i].slot
	}
	return dst
}

func (e *edge) add(p point, inside bool) {
	if e.points = append(e.points, p); inside {
		e.points[len(e.points)-1], e.points[e.inside] = e.points[e.inside], p
		e.inside++
	}
}

// walk calls crossed for each point that has crossed the edge.
func (e *edge) walk(r Range, centre Vec, crossed func(p point, inward bool)) {
	points, outer, outside := e.points, r.radius+r.hysteresis, e.inside
	for i := 0; i < e.inside; {
		if i += r.find(points[i:e.inside], centre, outer*outer, false); i < e.inside {
			crossed(points[i], false)
			e.inside--
			points[i], points[e.inside] = points[e.inside], points[i]
		}
	}
	for i := outside; i < len(points); i++ {
		if i += r.find(points[i:], centre, r.radius*r.radius, true); i < len(points) {
			crossed(points[i], true)
			points[i], points[e.inside] = points[e.inside], points[i]
			e.inside++
		}
	}
}

// square returns the square of the distance between two points, as the range measures it.
func (r Range) square(a, b Vec) float32 { return squareOf(a, b, r.depth()) }

// squareOf leaves out the third axis if depth is 0.
func squareOf(a, b Vec, depth float32) float32 {
	x, y, z := a.X-b.X, a.Y-b.Y, a.Z*depth-b.Z*depth
	return x*x + y*y + z*z
}

// find returns the index of the first point whose square is below a limit, or of the first whose is not.
//
//go:noinline
func (r Range) find(points []point, centre Vec, limit float32, isBelow bool) int {
	depth := r.depth()
	for i := range points {
		if squareOf(points[i].Vec, centre, depth) < limit == isBelow {
			return i
		}
	}
	return len(points)
}

// findConcerned returns the index of the first point whose square is below a limit, or that is in a set.
//
//go:noinline
func (r Range) findConcerned(points []point, centre Vec, limit float32, set bitset.Set) int {
	depth := r.depth()
	for i := range points {
		if p := &points[i]; squareOf(p.Vec, centre, depth) < limit || set.Has(p.slot) {
			return i
		}
	}
	return len(points)
}

//go:noinline
func (r Range) pickBetween(dst, points []point, centre Vec, low, high float32) (n int) {
	depth := r.depth()
	for i := range points {
		square := squareOf(points[i].Vec, centre, depth)
		dst[n] = points[i]
		n += below(square, high) &^ below(square, low)
	}
	return n
}
