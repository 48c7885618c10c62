package systems

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline/ecs"
)

type spot struct{ X, Y float32 }

func newScatteredSpace(t *testing.T, entities int, radius float32) (*Space, []*spot) {
	axes, err := NewAxes[spot]([]string{"X", "Y"})
	require.NoError(t, err)
	w, random := ecs.NewWorld(), rand.New(rand.NewPCG(1, 1))
	s := NewSpace(w, axes, radius)
	for range entities {
		ecs.NewMap[spot](w).NewEntity(&spot{1000 * random.Float32(), 1000 * random.Float32()})
	}
	var spots []*spot
	for _, p := range ecs.Query1[spot](w) {
		spots = append(spots, p)
	}
	s.refresh()
	s.EndTick()
	return s, spots
}

func TestSearchesAmongFastEntitiesSoonStopTestingThemAll(t *testing.T) {
	s, spots := newScatteredSpace(t, 5000, 20)
	for _, p := range spots {
		p.X += 30
	}
	for range 20 {
		s.Nearby(Vec{X: 500, Y: 500}, 20, func(ecs.Entity) bool { return true })
	}
	tested := 0
	for _, r := range s.moving.around(Vec{X: 500, Y: 500}, 20) {
		tested += int(r.to - r.from)
	}
	assert.Less(t, tested, 50)
}

func TestAJumpAmongRestingEntitiesDoesNotWidenRewinds(t *testing.T) {
	s, spots := newScatteredSpace(t, 5000, 0)
	for range 2 * restTicks {
		for _, p := range spots[:10] {
			p.X += 0.25
		}
		s.refresh()
		s.EndTick()
	}
	require.Equal(t, 4990, s.resting.sorted)
	spots[0].Y += 300
	s.refresh()
	assert.Len(t, s.jumpers, 1)
	assert.Zero(t, s.travelled)
}
