package sightline

import (
	"reflect"
	"sync"

	"github.com/sightline-engine/sightline/components"
	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/replication"
	"github.com/sightline-engine/sightline/systems"
)

// ServerOptions are the settings of one server. The zero value will do.
type ServerOptions struct {
	// Seed varies [World.Random] from one server to the next.
	Seed uint32
	// Workers is how many goroutines compose packets. The bytes are the same for any number. 0 is 1.
	Workers int
	// Setup runs before the game's OnStart hooks.
	Setup func(*Server)
	// Warn is told of mistakes that the server survives, such as NaN in a quantised field. By default it prints them.
	Warn func(message string)
	// Time wraps each system and each of the engine's stages, and must call run.
	Time func(name string, run func())
}

// Server is the world that decides, and the players in it. Use it from one goroutine at a time.
type Server struct {
	*World
	options ServerOptions
	tick    uint32
	stages  *ecs.Schedule[*Server]
	// stepping says that the current tick has not been captured yet.
	stepping bool

	ownership  *systems.Ownership
	space      *systems.Space
	visibility *systems.Visibility
	snapshot   *systems.Snapshot
	rewind     *systems.Rewind
	state      *replication.State
	keys       *ecs.Map[components.Prediction]
	inputID    ecs.ID

	byID [256]*Player
	// players is replaced rather than changed, so that a loop over it may add and remove players.
	players   []*Player
	calls     *callQueue
	teleports []Entity
	workers   []*worker
	// priority lets one worker at a time into the game's own code.
	priority sync.Mutex
	warned   map[*replication.Field]bool
	taps     taps
}

// NewServer returns a server with no players, after running the game's OnStart hooks. The error lists the mistakes in the
// game's declarations.
func NewServer(g *Game, options ServerOptions) (*Server, error) {
	schema, err := g.Schema()
	if err != nil {
		return nil, err
	}
	session := replication.Session{TickRate: uint8(g.TickRate), SendEvery: uint8(g.SendEvery), Seed: options.Seed}
	s := &Server{options: options, state: replication.NewState(schema, session), calls: newCallQueue(), warned: map[*replication.Field]bool{}}
	s.World = &World{World: ecs.NewWorld(), game: g, schema: schema, server: s, session: session}
	w := s.ECS()
	s.inputID, s.keys = w.TypeID(schema.Input.Type), ecs.Protect[components.Prediction](w)
	s.ownership = systems.NewOwnership(w, s.inputID, s.structureHooks())
	if g.axes != nil {
		s.space = systems.NewSpace(w, g.axes, g.needs.Radius)
	}
	s.visibility = systems.NewVisibility(w, s.ownership, s.space, g.groups, s)
	s.snapshot = systems.NewSnapshot(w, schema, s.state, s.ownership, g.existence, reflect.TypeFor[components.Controller]())
	s.rewind = systems.NewRewind(s.snapshot, s.space, g.SendEvery, s.ticks(g.MaxRewind))
	w.Raw().OnRelease(s.release)
	for range max(1, options.Workers) {
		s.workers = append(s.workers, s.newWorker())
	}
	s.stages = s.newSchedule()

	s.chance.begin(outsideSystems)
	if options.Setup != nil {
		options.Setup(s)
	}
	for _, start := range g.hooks.start {
		start(s)
	}
	return s, nil
}

// newSchedule lays out a tick, from top to bottom. Packets came in before it, through Connection.Receive.
func (s *Server) newSchedule() *ecs.Schedule[*Server] {
	stages := ecs.NewSchedule[*Server]("input", "game", "replication")
	stages.Add("input", "inputs and requests", (*Server).takeInputs)
	predicted := uint32(0)
	for i, system := range s.game.systems {
		number, run := firstServerSystem+uint32(i), system.server
		if system.shared != nil {
			number, run = predicted, func(s *Server) { system.shared(s.World) }
			predicted++
		}
		stages.Add("game", system.name, func(s *Server) {
			s.chance.begin(number)
			s.invalidateSpace()
			run(s)
		})
	}
	stages.Add("replication", "visibility", (*Server).decideVisibility)
	stages.Add("replication", "capture", (*Server).capture)
	stages.Add("replication", "snapshots", (*Server).sendSnapshots)

	if s.options.Time != nil {
		var stage func(*Server)
		run := func() { stage(s) }
		stages.Wrap(func(_, name string, next func(*Server), _ *Server) {
			stage = next
			s.options.Time(name, run)
		})
	}
	return stages
}

// Step runs one tick: inputs and requests, the game's systems, visibility, capturing changes, and one snapshot for each
// player. Whatever was done to the world since the last Step goes out with it.
func (s *Server) Step() {
	if s.stepping || s.IsLocked() {
		panic("sightline: Step cannot be called from a system or inside a query, or after a Step that panicked")
	}
	if s.tick == replication.MaxTick {
		panic("sightline: the server has run out of ticks")
	}
	s.tick++
	s.stepping = true
	s.stages.Run(s)
	s.stepping = false
}

func (s *Server) takeInputs() {
	s.chance.begin(outsideSystems + 1)
	for _, p := range s.players {
		if p.connection != nil && p.connection.link.HasRequests() {
			s.runRequests(p.connection)
		}
	}
	for _, p := range s.players {
		s.drivePawns(p)
	}
}

// drivePawns gives a player's input to the pawns that it possesses and owns. One that it does not own gets none.
func (s *Server) drivePawns(p *Player) {
	p.input = p.inputs.Take(s.tick)
	if len(s.schema.Input.Fields) == 0 {
		return
	}
	for _, controller := range s.ownership.Controllers(p.id) {
		pawn := s.ownership.Pawn(controller)
		if input := s.Raw().Get(pawn, s.inputID); input != nil && s.Owner(pawn) == p.id {
			p.coder.StoreOne(s.schema.Input.Fields, input, p.input)
		} else if input != nil {
			reflect.NewAt(s.schema.Input.Type, input).Elem().SetZero()
		}
	}
}

func (s *Server) decideVisibility() {
	s.chance.begin(outsideSystems)
	s.invalidateSpace()
	s.visibility.Update()
}

func (s *Server) capture() {
	baseline := s.tick
	for _, p := range s.players {
		if p.connection != nil {
			baseline = min(baseline, p.connection.link.OldestTick())
		}
	}
	s.state.Begin(s.tick, baseline, s.rewind.OldestTick(s.tick))
	s.snapshot.Capture()
	s.warnIfClamped(&s.snapshot.Coder)
	for _, e := range s.teleports {
		if s.Alive(e) {
			s.state.Teleport(e.Index())
		}
	}
	s.state.Seal()
	s.rewind.Record(s.teleports)
	if s.teleports = s.teleports[:0]; s.space != nil {
		s.space.EndTick()
	}
}

// release is the last that is done for an entity, after the game's own observers.
func (s *Server) release(e Entity) {
	s.ownership.Destroying(e)
	s.keepForCalls(e)
	s.ownership.Forget(e)
	s.visibility.Forget(e)
	if s.space != nil {
		s.space.Forget(e)
	}
}

func (s *Server) invalidateSpace() {
	if s.space != nil {
		s.space.Invalidate()
	}
}

func (s *Server) warn(message string) {
	if s.options.Warn != nil {
		s.options.Warn(message)
	} else {
		println("sightline:", message)
	}
}

// warnIfClamped reports, once for each field, a value that could not be sent as it was.
func (s *Server) warnIfClamped(coder *replication.Coder) {
	for _, f := range coder.Clamped {
		if !s.warned[f] {
			s.warned[f] = true
			s.warn(s.schema.Path(f) + " is NaN, infinite or too large for its step; it is sent as 0 or as the nearest limit")
		}
	}
	coder.Clamped = coder.Clamped[:0]
}
