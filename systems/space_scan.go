package systems

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/sightline-engine/sightline/ecs"
)

// scanBlock is in rows.
const scanBlock = 256

// scanned is the bytes of an archetype's positions at the last refresh.
type scanned struct {
	version uint64
	copy    []byte
}

// scan takes in the positions of an archetype, but for the blocks that are as they were.
func (s *Space) scan(a *ecs.Archetype) {
	size, last := int(s.axes.component.Size()), reach(&s.scanned, uint32(a.Index()))
	now := unsafe.Slice((*byte)(a.Column(s.component)), a.Len()*size)
	sameRows := last.version == a.Version() && len(last.copy) == len(now)
	last.version, last.copy = a.Version(), resized(last.copy, len(now))
	for from := 0; from < a.Len(); from += scanBlock {
		entities := a.Entities()[from:min(from+scanBlock, a.Len())]
		old, rows := last.copy[from*size:][:len(entities)*size], now[from*size:][:len(entities)*size]
		if sameRows && bytes.Equal(old, rows) {
			continue
		}
		switch copy(old, rows); s.axes.kind {
		case reflect.Float32:
			scanPositions[float32](s, entities, unsafe.Pointer(&rows[0]), uintptr(size))
		case reflect.Float64:
			scanPositions[float64](s, entities, unsafe.Pointer(&rows[0]), uintptr(size))
		default:
			scanPositions[int32](s, entities, unsafe.Pointer(&rows[0]), uintptr(size))
		}
	}
}

func scanPositions[T float32 | float64 | int32](s *Space, entities []ecs.Entity, column unsafe.Pointer, size uintptr) {
	var positions [scanBlock]Vec
	offsets := s.axes.offsets
	x, y, z, deep := offsets[0], offsets[1], offsets[len(offsets)-1], len(offsets) == 3
	for i := range positions[:len(entities)] {
		row, now := unsafe.Add(column, uintptr(i)*size), &positions[i]
		if now.X, now.Y = float32(*(*T)(unsafe.Add(row, x))), float32(*(*T)(unsafe.Add(row, y))); deep {
			now.Z = float32(*(*T)(unsafe.Add(row, z)))
		}
	}
	for i := 0; i < len(entities); i++ {
		if i += s.nudge(entities[i:], positions[i:]); i < len(entities) {
			s.move(entities[i].Index(), positions[i])
		}
	}
}

// nudge makes the commonest moves, which set no new record, and returns how many entities it has dealt with.
func (s *Space) nudge(entities []ecs.Entity, positions []Vec) int {
	positions, places, points := positions[:len(entities)], s.places, s.moving.points
	longestStep, drift, tick := s.longestStep, s.moving.drift, s.tick
	if s.radius > 0 {
		longestStep = min(longestStep, s.longestStride)
	}
	for i := range entities {
		p, now := &places[entities[i].Index()], positions[i]
		// A step that is not finite fails both tests.
		step, x, y := now.minus(p.Vec), now.X-p.anchorX, now.Y-p.anchorY
		if step == (Vec{}) && p.index != 0 {
			continue
		}
		if !(step.dot(step) <= longestStep) || x*x+y*y > drift || p.index <= 0 {
			return i
		}
		p.Vec, p.movedAt, points[p.index-1].Vec = now, tick, now
	}
	return len(entities)
}

func (s *Space) move(slot uint32, to Vec) {
	g, p := &s.moving, &s.places[slot]
	if !to.isFinite() {
		s.drop(slot)
		return
	}
	if step := to.minus(p.Vec); p.index != 0 {
		length, stride := step.dot(step), strideShare*s.radius
		if length <= stride*stride {
			s.longestStride = max(s.longestStride, length)
		} else {
			s.unsettle(slot)
		}
		if length > s.jumpLength*s.jumpLength {
			s.jumpers = append(s.jumpers, slot)
		} else if length > s.longestStep {
			s.longestStep = length
		}
	}
	x, y, limit := to.X-p.anchorX, to.Y-p.anchorY, float32(g.height/4)
	switch drift := x*x + y*y; {
	case int(p.index) > g.sorted:
		p.anchorX, p.anchorY = to.X, to.Y
	case p.index > 0 && drift < limit*limit:
		g.drift = max(g.drift, drift)
	default:
		if p.index > 0 {
			g.points[p.index-1].Vec = nowhere
		} else {
			s.drop(slot)
			s.unsettle(slot)
		}
		g.points = append(g.points, point{slot: slot})
		p.anchorX, p.anchorY, p.index = to.X, to.Y, int32(len(g.points))
	}
	p.Vec, p.movedAt, g.points[p.index-1].Vec = to, s.tick, to
}
