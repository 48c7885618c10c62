package sightline

import (
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sightline-engine/sightline/components"
	"github.com/sightline-engine/sightline/replication"
	"github.com/sightline-engine/sightline/systems"
)

// NoByteBudget is the [Game.ByteBudget] that sends every change in its own tick, up to the protocol's 60 kB. A first
// state of thousands of entities still takes several ticks.
const NoByteBudget = math.MaxInt32

// Game is the declarations, systems and hooks of a game. It holds no state of its own: keep that in components and in
// ECS resources. Its first [NewServer] or [NewClient] freezes it, and it may then be shared between goroutines.
type Game struct {
	// TickRate is the ticks per second, from 1 to 240. It starts at 30.
	TickRate int
	// SendEvery is the ticks from one state sent to the next, from 1 to 8. It starts at 1.
	SendEvery int
	// ByteBudget is the most bytes per tick that one player is sent, at least 100. It starts at 4,000, and a link that
	// congests gets less.
	ByteBudget int
	// MaxRewind is the furthest that lag compensation goes back. It starts at half a second, and can be up to one.
	MaxRewind time.Duration

	declared  replication.Declarations
	existence []systems.Existence
	axes      *systems.Axes
	groups    systems.Groups
	needs     systems.RuleNeeds
	priority  func(*Server, *Player, Entity) float32
	systems   []system
	hooks     hooks
	faults    []error

	freeze sync.Once
	frozen atomic.Bool
	schema *replication.Schema
	err    error
	// rpcs and requests are by the type of the arguments.
	rpcs     map[reflect.Type]*rpc
	requests map[reflect.Type]*request
}

// system has either shared or server set.
type system struct {
	name   string
	shared func(*World)
	server func(*Server)
}

// NewGame returns a game whose players each send one Input per tick. Input is a struct of numbers, bools and entities;
// floats can take the tags step and angle. It is also a component, which every possessed pawn has: the engine fills it
// in for players, and an AI system for its own pawns. A client can put any value in it, so clamp what you read.
func NewGame[Input any](name string) *Game {
	g := &Game{
		TickRate: 30, SendEvery: 1, ByteBudget: 4000, MaxRewind: 500 * time.Millisecond,
		declared: replication.Declarations{Game: name, Input: reflect.TypeFor[Input]()},
		rpcs:     map[reflect.Type]*rpc{}, requests: map[reflect.Type]*request{},
	}
	g.declared.Components = []replication.ComponentDeclaration{
		{Type: reflect.TypeFor[components.Owner](), Engine: true},
		{Type: reflect.TypeFor[components.Parent](), Engine: true},
		{Type: reflect.TypeFor[components.Controller](), Engine: true, Audience: OnlyForOwner},
		{Type: reflect.TypeFor[components.Prediction](), Engine: true, Audience: OnlyForOwner},
	}
	ExistsOnly[components.Controller](g, OnlyForOwner)
	return g
}

// Name returns the name that the game was given.
func (g *Game) Name() string { return g.declared.Game }

// change returns g for a declaration to change.
func (g *Game) change() *Game {
	if g.frozen.Load() {
		panic("sightline: game " + strconv.Quote(g.Name()) + " is in use; declare everything before its first NewServer or NewClient")
	}
	return g
}

func (g *Game) fault(problem string) { g.change().faults = append(g.faults, errors.New(problem)) }

// Replicate makes component T travel to clients. A component that is not declared never leaves the server, and nor does
// an entity that has none that is.
//
// Exported fields are sent, and each can have a `sync` tag: a comma-separated list of
//
//	owner, others  only to the entity's owner; only to the other players
//	group=N        only while sync group N is on; repeat it for several
//	step=X         a float, rounded to multiples of X
//	angle=N        a float in radians, rounded to N steps per turn; without N, exact
//	bits=N         a Quaternion, with N bits for each of three parts
//	lerp           interpolated on clients
//	rewind         moved back by lag compensation
//	norollback     left alone when prediction rolls back
//
// or "-" for a field that stays local. audience applies to the whole component, even one with no fields: sync groups, and
// [OnlyForOwner] or [OnlyForOtherPlayers].
func Replicate[T any](g *Game, audience ...Flags) {
	c := replication.ComponentDeclaration{Type: reflect.TypeFor[T]()}
	for _, flags := range audience {
		c.Audience |= flags
	}
	g.change().declared.Components = append(g.declared.Components, c)
}

// ExistsOnly hides the very existence of entities that have component T, which need not be replicated. With
// [OnlyForOwner], only the owner learns of them. With sync groups, they are created and removed on each client as those
// go on and off.
func ExistsOnly[T any](g *Game, audience Flags) {
	t := reflect.TypeFor[T]()
	if audience == 0 || audience&^(replication.AllSyncGroups|OnlyForOwner) != 0 {
		g.fault("ExistsOnly[" + t.Name() + "] takes OnlyForOwner or sync groups")
	}
	g.change().existence = append(g.existence, systems.Existence{Component: t, Audience: replication.AudienceOf(audience)})
}

// Locate names the two or three fields of component T that are an entity's position, for rules, [Server.Nearby] and
// [Server.AlongRay]. Name the two ground axes first: the grid lies on them, and a [Vec] follows this order.
func Locate[T any](g *Game, axes ...string) {
	if g.axes != nil {
		g.fault("Locate is called twice; a game has one kind of position")
	}
	var err error
	g.change().axes, err = systems.NewAxes[T](axes)
	g.faults = append(g.faults, err)
}

// Predicted adds a system that the server runs on all entities, and each client at once on those that it owns. There its
// queries see only those, apart from ecs.Everywhere1, ecs.Everywhere2 and unscoped filters. It may run many times for one
// tick, so it must depend on nothing but replicated components, the input, [World.Tick] and [World.Random].
func (g *Game) Predicted(run func(*World)) {
	g.change().systems = append(g.systems, system{name: functionName(run), shared: run})
	g.declared.Predicts = true
}

// System adds a system that only the server runs. Systems of both kinds run in the order added.
func (g *Game) System(run func(*Server)) {
	g.change().systems = append(g.systems, system{name: functionName(run), server: run})
}

func functionName(fn any) string {
	name := runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()
	return strings.TrimSuffix(name[strings.LastIndexByte(name, '/')+1:], "-fm")
}

// OffUntilOn makes sync groups off for every player and entity until [Server.ToggleSyncGroup] switches them on, so that a
// player whom the game's loop skips sees nothing. Without it, a group is on until switched off.
func (g *Game) OffUntilOn(groups Flags) {
	if groups == 0 || groups&^replication.AllSyncGroups != 0 {
		g.fault("OffUntilOn takes SyncGroup1 to SyncGroup5")
	}
	g.change().groups.OffByDefault |= groups & replication.AllSyncGroups
}

// Visible lets a rule decide one sync group, in every tick. The group is on where the rule holds from any of the player's
// viewpoints: its pawns, the entities that it owns with a components.Viewpoint, and [Server.SetViewpoint]. A player with
// none has the group on only for what it owns.
func (g *Game) Visible(group Flags, rule Rule) {
	i := slices.Index([]Flags{SyncGroup1, SyncGroup2, SyncGroup3, SyncGroup4, SyncGroup5}, group)
	switch {
	case i < 0 || rule == nil:
		g.fault("Visible takes one of SyncGroup1 to SyncGroup5, and a rule")
	case g.groups.Rules[i] != nil:
		g.fault("sync group " + strconv.Itoa(i+1) + " has two rules; combine them with And or Or")
	default:
		g.change().groups.Rules[i] = rule
		g.faults = append(g.faults, g.needs.Check(rule))
	}
}

// Prioritise weighs entities, from 1/16 to 256, for a player whose budget cannot carry them all. One with twice the
// priority is sent twice as often. By default those with a ruled or [Game.OffUntilOn] group on have 8, and others 1.
// The order of sending shows, so let priorities depend only on what the player may see.
func (g *Game) Prioritise(priority func(s *Server, p *Player, e Entity) float32) {
	g.change().priority = priority
}

// Schema freezes the game and returns what both sides must agree on, or every mistake in the declarations.
func (g *Game) Schema() (*replication.Schema, error) {
	g.freeze.Do(func() {
		g.checkSettings()
		schema, err := replication.NewSchema(g.declared)
		if err == nil {
			g.bind(schema)
		}
		g.frozen.Store(true)
		if err = errors.Join(append(g.faults, err)...); err != nil {
			g.err = errors.New("sightline: game " + strconv.Quote(g.Name()) + ": " + err.Error())
			return
		}
		g.schema = schema
	})
	return g.schema, g.err
}

func (g *Game) checkSettings() {
	for _, setting := range []struct {
		ok      bool
		problem string
	}{
		{g.TickRate >= 1 && g.TickRate <= 240, "TickRate must be from 1 to 240"},
		{g.SendEvery >= 1 && g.SendEvery <= 8, "SendEvery must be from 1 to 8"},
		{g.ByteBudget >= replication.MinBudget, "ByteBudget must be at least 100, or NoByteBudget"},
		{g.MaxRewind >= 0 && g.MaxRewind <= time.Second, "MaxRewind must be from 0 to one second"},
		{g.axes != nil || !g.needs.Positions, "a rule needs positions: call Locate"},
	} {
		if !setting.ok {
			g.fault(setting.problem)
		}
	}
}

// bind joins the handlers to the schema.
func (g *Game) bind(schema *replication.Schema) {
	for _, declared := range schema.RPCs {
		g.rpc(declared.Type).RPC = declared
	}
	for _, declared := range schema.Requests {
		g.request(declared.Type).Request = declared
	}
	for t, r := range g.rpcs {
		if r.RPC == nil {
			g.fault("OnRPC: " + t.String() + " is not declared with NewRPC")
		} else if r.handledOnServer && r.Flags&ExecuteOnServer == 0 {
			g.fault("OnServerRPC: " + r.Name + " is not declared with ExecuteOnServer")
		}
	}
	for t, r := range g.requests {
		if r.Request == nil {
			g.fault("OnRequest: " + t.String() + " is not declared with NewRequest")
		} else if r.handle != nil && r.replyType != r.Reply.Type {
			g.fault("OnRequest: the reply to " + r.Name + " is declared as " + r.Reply.Type.String() + ", not " + r.replyType.String())
		}
	}
	for i := range g.hooks.fields {
		g.faults = append(g.faults, g.hooks.fields[i].bind(schema))
	}
}
