package replication

import (
	"unsafe"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// Shape is what a player is sent of an entity.
type Shape struct {
	Relation Relation
	// Components holds those that the entity has, of the ones that the Relation admits.
	Components ComponentSet
	// Lanes lists the lanes of those components that the Relation admits.
	Lanes []*Lane
	// Lerp says that one of them interpolates.
	Lerp bool

	// cells and values are the lanes laid flat, in the order sent. kinds says how each cell is coded.
	cells  []shapeCell
	kinds  []cell
	values []*Lane
	// code is the shape as a record spells it out, in pieces that leave room for a few bits before them.
	code []bitio.Code
}

type shapeCell struct {
	lane, part, index int32
}

type shapeKey struct {
	components ComponentSet
	relation   Relation
}

// shapes makes equal shapes one and the same, so that comparing them tells nothing of what else an entity has.
type shapes map[shapeKey]*Shape

func (known *shapes) get(schema *Schema, r Relation, components ComponentSet) *Shape {
	shape := (*known)[shapeKey{components, r}]
	if shape != nil {
		return shape
	}
	shape = &Shape{Relation: r, Components: components}
	shape.code = []bitio.Code{fixed(uint32(r), relationBits)}
	for c := range schema.admitted[r].All() {
		if shape.code[len(shape.code)-1].Len == bitio.MaxCode-8 {
			shape.code = append(shape.code, bitio.Code{})
		}
		last := &shape.code[len(shape.code)-1]
		*last = last.Then(fixed(uint32(components[c>>6]>>(c&63)&1), 1))
	}
	for c := range components.All() {
		for _, lane := range schema.Components[c].Lanes {
			if lane.Audience.Admits(r) {
				shape.Lanes, shape.Lerp = append(shape.Lanes, lane), shape.Lerp || lane.Lerp
				shape.kinds = append(shape.kinds, lane.cells...)
				for i := range lane.cells {
					shape.cells = append(shape.cells, shapeCell{int32(lane.Index), int32(i), int32(lane.firstCell + i)})
				}
				if lane.IsValue {
					shape.values = append(shape.values, lane)
				}
			}
		}
	}
	if *known == nil {
		*known = shapes{}
	}
	(*known)[shapeKey{components, r}] = shape
	return shape
}

// Portrait holds an entity's values apart from the history, by lane.
type Portrait struct {
	cells  []uint32
	values []string
}

// NewPortrait returns a portrait of zeros.
func NewPortrait(s *Schema) *Portrait {
	return &Portrait{make([]uint32, s.cellCount), make([]string, len(s.Lanes))}
}

// Cells returns the cells of one lane.
func (p *Portrait) Cells(lane *Lane) []uint32 { return p.cells[lane.firstCell:][:len(lane.cells)] }

// Value returns the bytes of a value lane, and whether they are at hand rather than streaming.
func (p *Portrait) Value(lane *Lane) (string, bool) {
	return p.values[lane.Index], !isLarge(p.values[lane.Index])
}

// Take fills in one component from the Go value at value.
func (p *Portrait) Take(c *Coder, component *Component, value unsafe.Pointer) {
	for _, lane := range component.Lanes {
		if lane.IsValue {
			p.values[lane.Index] = string(c.AppendValue(nil, lane.Fields[0], value))
		} else {
			c.LoadOne(lane.Fields, value, p.Cells(lane))
		}
	}
}
