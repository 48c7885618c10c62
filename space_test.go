package sightline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/gametest"
)

// Place is a position in three dimensions, with Y up.
type Place struct{ X, Y, Z float32 }

// offSegment returns how far p is from a segment, and how far along its line.
func offSegment(from, to, p Vec) (distance, along float64) {
	minus := func(a, b Vec) [3]float64 {
		return [3]float64{float64(a.X) - float64(b.X), float64(a.Y) - float64(b.Y), float64(a.Z) - float64(b.Z)}
	}
	dot := func(a, b [3]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
	way, gap := minus(to, from), minus(p, from)
	if length := math.Sqrt(dot(way, way)); length > 0 {
		along = dot(gap, way) / length
		for i := range gap {
			gap[i] -= way[i] * max(0, min(along/length, 1))
		}
	}
	return math.Sqrt(dot(gap, gap)), along
}

// checkAlong compares a search along a segment, or round a point, with a look at every place.
func checkAlong(t *testing.T, places map[Entity]Vec, from, to Vec, radius float32, got []Entity) {
	t.Helper()
	const rounding = 0.001
	found, last := map[Entity]bool{}, math.Inf(-1)
	for _, e := range got {
		place, exists := places[e]
		distance, along := offSegment(from, to, place)
		if !exists || found[e] || !(distance <= float64(radius)+rounding) || along < last-rounding {
			require.Failf(t, "found wrongly or out of order", "%v at %v, from %v to %v within %v", e, place, from, to, radius)
		}
		found[e], last = true, along
	}
	for e, place := range places {
		if distance, _ := offSegment(from, to, place); distance < float64(radius)-rounding && !found[e] {
			require.Failf(t, "missed", "%v at %v, from %v to %v within %v", e, place, from, to, radius)
		}
	}
}

func TestSearchesMatchALookAtEverything(t *testing.T) {
	outliers := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), math.MaxFloat32, -1e30, 1e12, -1e6}
	for seed := range uint64(40) {
		random, game := rand.New(rand.NewPCG(seed, 0)), sightline.NewGame[struct{}]("space")
		axes := []string{"X", "Z", "Y"}[:2+seed%2]
		sightline.Locate[Place](game, axes...)
		if seed%4 < 2 {
			game.Visible(sightline.SyncGroup1, sightline.Within(1+50*random.Float32()))
		}
		m, width := gametest.New(t, game, gametest.Options{}), []float32{0.5, 40, 1000}[seed%3]
		s, number := m.Server, func() float32 { return (random.Float32() - 0.5) * width }
		somewhere := func() Place {
			place := Place{number(), number(), number()}
			if seed%5 < 2 && random.IntN(30) == 0 {
				*[]*float32{&place.X, &place.Y, &place.Z}[random.IntN(3)] = outliers[random.IntN(len(outliers))]
			}
			return place
		}
		vec := func(p Place) Vec {
			if len(axes) == 2 {
				p.Y = 0
			}
			return Vec{X: p.X, Y: p.Z, Z: p.Y}
		}
		// A large world that is calm for long enough has entities at rest.
		ticks, calm := 30, 1
		if seed >= 36 {
			ticks, calm = 140, 20
			for range 600 {
				s.AddEntity(somewhere())
			}
		}
		for range ticks {
			for range random.IntN(30) / calm {
				s.AddEntity(somewhere())
			}
			places, restless := map[Entity]Vec{}, calm*(4+random.IntN(100))
			for _, e := range all[Place](s) {
				switch random.IntN(restless) {
				case 0:
					s.Destroy(e)
				case 1:
					ecs.Remove[Place](s, e)
				case 2:
					ecs.Set(s, e, somewhere())
				case 3:
					ecs.Get[Place](s, e).X += number() / 50
				}
			}
			for e, place := range ecs.Query1[Place](s) {
				places[e] = vec(*place)
			}
			for range 4 {
				from, to, radius := vec(Place{number(), number(), number()}), vec(somewhere()), width*float32(math.Pow(random.Float64(), 4))
				checkAlong(t, places, from, from, radius, slices.Collect(s.Nearby(from, radius)))
				if distance, _ := offSegment(from, from, to); distance <= math.MaxFloat64 {
					checkAlong(t, places, from, to, radius, slices.Collect(s.AlongRay(from, to, radius)))
				}
			}
			m.Tick()
		}
	}
}

func TestASearchWithBadNumbersFindsNothing(t *testing.T) {
	s := gametest.New(t, newGame(), gametest.Options{}).Server
	e, nan := s.AddEntity(Pose{}), float32(math.NaN())
	assert.Empty(t, slices.Collect(s.Nearby(Vec{X: nan}, 1)))
	assert.Empty(t, slices.Collect(s.Nearby(Vec{}, nan)))
	assert.Empty(t, slices.Collect(s.Nearby(Vec{}, -1)))
	assert.Empty(t, slices.Collect(s.AlongRay(Vec{}, Vec{Y: nan}, 1)))
	assert.Empty(t, slices.Collect(s.AlongRay(Vec{}, Vec{X: 1}, -1)))
	for _, radius := range []float32{nan, -1} {
		s.RewindAlong(sightline.ServerPlayerID, Vec{}, Vec{X: 1}, radius, func(found []Entity) { assert.Empty(t, found) })
	}
	s.RewindAlong(sightline.ServerPlayerID, Vec{}, Vec{X: nan}, 1, func(found []Entity) { assert.Empty(t, found) })
	assert.Equal(t, []Entity{e}, slices.Collect(s.Nearby(Vec{}, float32(math.Inf(1)))))
}

func TestASearchMayDestroyAndSearchAgain(t *testing.T) {
	s := gametest.New(t, newGame(), gametest.Options{}).Server
	for x := range 10 {
		s.AddEntity(Pose{X: float32(x)})
	}
	var met []float32
	for e := range s.AlongRay(Vec{}, Vec{X: 10}, 0.1) {
		x := ecs.Get[Pose](s, e).X
		met = append(met, x)
		for next := range s.Nearby(Vec{X: x + 1}, 0.1) {
			s.Destroy(next)
		}
		s.AddEntity(Pose{X: -100}) // in the slot that has just come free
		for range s.Nearby(Vec{}, 1) {
		}
	}
	assert.Equal(t, []float32{0, 2, 4, 6, 8}, met)
}

func TestPositionsCanBeNestedAndOfOtherTypes(t *testing.T) {
	type Cell struct{ At [2]int32 }
	type Body struct{ Pos struct{ X, Y float64 } }
	cells, bodies := sightline.NewGame[struct{}]("cells"), sightline.NewGame[struct{}]("bodies")
	sightline.Locate[Cell](cells, "At[0]", "At[1]")
	sightline.Locate[Body](bodies, "Pos.X", "Pos.Y")
	for game, value := range map[*sightline.Game]any{cells: Cell{[2]int32{-3, 4}}, bodies: Body{struct{ X, Y float64 }{-3, 4}}} {
		s := gametest.New(t, game, gametest.Options{}).Server
		e := s.AddEntity(value)
		assert.Equal(t, []Entity{e}, slices.Collect(s.Nearby(Vec{X: -3, Y: 4}, 0.1)))
	}

	s := gametest.New(t, sightline.NewGame[struct{}]("nowhere"), gametest.Options{}).Server
	assert.PanicsWithValue(t, "sightline: the game has no positions to search; declare them with Locate", func() { _ = slices.Collect(s.Nearby(Vec{}, 1)) })
}

// These worlds mostly stand still or move slowly, so a range goes by its edge. Whatever happens, it must agree with a look at everything.
func TestARangeMatchesALookAtEverything(t *testing.T) {
	for seed := range uint64(24) {
		random, game := rand.New(rand.NewPCG(seed, 1)), sightline.NewGame[struct{}]("space")
		const radius, width = 16, 80
		margin, deep := float32(seed%3), seed%4 == 1
		rule := sightline.Within(radius).Hysteresis(margin)
		if seed%4 == 3 {
			rule = rule.Flat()
		}
		sightline.Locate[Place](game, []string{"X", "Y", "Z"}[:2+seed%2]...)
		game.Visible(sightline.SyncGroup1, rule)
		s, err := sightline.NewServer(game, sightline.ServerOptions{})
		require.NoError(t, err)
		// Sixteenths are exact, so there is no rounding to allow for.
		number := func(size float32) float32 { return float32(int((random.Float32()-0.5)*size*16)) / 16 }
		somewhere := func() Place { return Place{number(width), number(width), number(width / 4)} }
		var entities []Entity
		for range 1500 {
			entities = append(entities, s.AddEntity(somewhere()))
		}
		type viewer struct {
			*sightline.Player
			controller, eye Entity
			blind           bool
			on              map[Entity]bool
		}
		var viewers []*viewer
		for range 3 {
			c, err := s.AddPlayer(nowhere{}, nil)
			require.NoError(t, err)
			viewers = append(viewers, &viewer{Player: c.Player(), controller: s.AddController(c.Player()), eye: s.AddEntity(somewhere())})
		}

		for tick := range 260 {
			for range 3 {
				i := random.IntN(len(entities))
				switch e := entities[i]; random.IntN(6) {
				case 0:
					s.Destroy(e)
					entities[i] = s.AddEntity(somewhere())
				case 1:
					ecs.Set(s, e, somewhere())
					ecs.Remove[Place](s, e)
				case 2:
					ecs.Set(s, e, somewhere())
				case 3:
					if random.IntN(8) == 0 {
						require.NoError(t, s.SetParent(e, []Entity{viewers[0].controller, {}}[random.IntN(2)]))
					}
				}
			}
			for i, e := range entities {
				if p := ecs.Get[Place](s, e); p != nil && (i < 20 || i < 400 && tick/70%2 == 0 || tick == 200 && seed%2 == 0) {
					p.X += []float32{number(0.7), 0.25, number(3)}[min(2, i%40/19)]
				}
			}
			for i, v := range viewers {
				eye := ecs.Get[Place](s, v.eye)
				v.blind = false
				if s.SetViewpoint(v.Player, v.eye); random.IntN(60) == 0 {
					*eye = somewhere()
				} else if v.blind = random.IntN(60) == 0; v.blind {
					s.SetViewpoint(v.Player, Entity{})
				}
				eye.X, eye.Y, eye.Z = eye.X+float32(i+1)/4*float32(1-tick/40%2*2), eye.Y+number(0.5), eye.Z+number(0.5)
			}
			s.Step()

			for _, v := range viewers {
				eye, on := ecs.Get[Place](s, v.eye), map[Entity]bool{}
				for _, e := range entities {
					if p := ecs.Get[Place](s, e); p != nil {
						square, reach := (p.X-eye.X)*(p.X-eye.X)+(p.Y-eye.Y)*(p.Y-eye.Y), float32(radius)
						if deep {
							square += (p.Z - eye.Z) * (p.Z - eye.Z)
						}
						if v.on[e] {
							reach += margin
						}
						on[e] = square < reach*reach && !v.blind
					}
					if on[e] = on[e] || s.Owner(e) == v.ID(); on[e] != s.IsSyncGroupEnabled(v.Player, e, sightline.SyncGroup1) {
						require.Failf(t, "wrong", "seed %d, tick %d, player %d: %v should be %v", seed, tick, v.ID(), e, on[e])
					}
				}
				v.on = on
			}
		}
	}
}

// A viewpoint that is quicker than all else may pass to and fro without the edge of its range being found anew.
func TestARangeKeepsUpWithAViewpointThatTurnsBack(t *testing.T) {
	game := sightline.NewGame[struct{}]("space")
	sightline.Locate[Place](game, "X", "Y")
	game.Visible(sightline.SyncGroup1, sightline.Within(100))
	for spawn := float32(-125); spawn <= 125; spawn++ {
		s, err := sightline.NewServer(game, sightline.ServerOptions{})
		require.NoError(t, err)
		eye := s.AddEntity(Place{})
		for range 8 { // they find their edges in different ticks
			c, err := s.AddPlayer(nowhere{}, nil)
			require.NoError(t, err)
			s.SetViewpoint(c.Player(), eye)
		}
		var e Entity
		for tick, x := range []float32{0, 0, 5, 10, 5, 0, -5, -10, -10} {
			if ecs.Get[Place](s, eye).X = x; tick == 3 {
				e = s.AddEntity(Place{X: spawn})
			}
			s.Step()
			for _, p := range s.Players() {
				want := tick >= 3 && (spawn-x)*(spawn-x) < 100*100
				require.Equal(t, want, s.IsSyncGroupEnabled(p, e, sightline.SyncGroup1), "an entity at %v, seen from %v", spawn, x)
			}
		}
	}
}

type nowhere struct{}

func (nowhere) Send([]byte) {}
