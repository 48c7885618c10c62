package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/bench/workload"
)

// network is the state of every player's link.
type network struct {
	// roundTrip is in ticks: the answer to a packet of tick t arrives just before tick t+roundTrip.
	roundTrip func(player int) int
	loss      float64
}

var (
	steady = network{roundTrip: func(int) int { return roundTrip }}
	rough  = network{roundTrip: func(player int) int { return 1 + player%8 }, loss: 0.05}
)

// Both are in ticks.
const (
	roundTrip  = 3
	checkEvery = 100
)

// audience is a real client for every player.
type audience struct {
	work   workload.Work
	game   *sightline.Game
	links  network
	chance *rand.Rand
	still  bool
	// members is by connection, with nil for those that have left.
	members []*member
	// upward holds the packets on their way to the server, by the tick that they arrive before.
	upward map[int][]packet

	tape    tape
	watched []*workload.Recording
	// visible counts the pairs with group 1 on, over the measured ticks.
	visible int
}

type member struct {
	*sightline.Client
	audience   *audience
	witness    *workload.Witness
	connection int
	roundTrip  int
	recording  *workload.Recording
	probe      bool
}

func newAudience(work workload.Work, links network) *audience {
	return &audience{
		work: work, game: work.NewGame(), links: links,
		chance: rand.New(rand.NewPCG(uint64(work.Seed), 0)), upward: map[int][]packet{},
	}
}

func (a *audience) connect(r *run, pawn int, owns bool) (err error) {
	m := &member{audience: a, connection: len(a.members), witness: a.work.NewWitness(r.Motion, pawn, owns)}
	m.roundTrip = a.links.roundTrip(int(r.connections[m.connection].Player().ID()))
	if owns && isWatched(pawn, r.Players) {
		m.recording = &workload.Recording{}
		a.watched = append(a.watched, m.recording)
	}
	game := a.game
	if *quick && owns && m.recording == nil {
		game, m.probe = nil, true
	}
	a.members = append(a.members, m)
	m.Client, err = sightline.NewClient(game, m, sightline.ClientOptions{NoInterpolation: true})
	return err
}

func (a *audience) disconnect(connection int) { a.members[connection] = nil }
func (*audience) readsPackets() bool          { return true }
func (a *audience) settle(still bool)         { a.still = still }
func (a *audience) loses() bool               { return !a.still && a.chance.Float64() < a.links.loss }

// Send takes a packet from the member's client.
func (m *member) Send(data []byte) {
	if a := m.audience; !a.loses() {
		arrival := len(a.tape.ticks) + m.roundTrip
		a.upward[arrival] = append(a.upward[arrival], packet{m.connection, bytes.Clone(data)})
	}
}

func (a *audience) due() []packet {
	tick := len(a.tape.ticks) + 1
	defer delete(a.upward, tick)
	return a.tape.record(a.upward[tick])
}

func (a *audience) deliver(r *run) error {
	tick := len(a.tape.ticks)
	arrived := make([][][]byte, len(a.members))
	for _, p := range r.sent.packets {
		if !a.loses() {
			arrived[p.connection] = append(arrived[p.connection], bytes.Clone(p.data))
		}
	}
	for i, m := range a.members {
		if m == nil {
			continue
		}
		workload.Apply(m.Client, tick, arrived[i])
		if err := m.Err(); err != nil {
			return fmt.Errorf("tick %d: client %d stopped: %w", tick, i, err)
		}
		if m.recording != nil && tick <= workload.WarmupTicks+workload.MeasuredTicks {
			m.recording.Add(m.Client, arrived[i])
		}
		near := m.witness.Observe()
		if r.measuring {
			a.countVisible(r, r.connections[i].Player(), near)
		}
	}
	// A client that has just lost a packet is rightly behind, so lossy runs are checked once they have settled.
	if r.measuring && a.links.loss == 0 && tick%checkEvery == 0 {
		return a.check(r)
	}
	return nil
}

func (a *audience) countVisible(r *run, p *sightline.Player, near []int) {
	for _, slot := range near {
		if r.Server.IsSyncGroupEnabled(p, r.Slots[slot], sightline.SyncGroup1) {
			a.visible++
		}
	}
}

func (a *audience) hasWorld(r *run) bool {
	a.tape.joinedAt = r.Server.Tick()
	return workload.Count(a.members[len(a.members)-1]) == r.Entities
}

func (a *audience) check(r *run) error {
	ids := r.NetIDs()
	for _, m := range a.members {
		if m == nil || m.probe {
			continue
		}
		if err := m.witness.Check(m.Client, ids); err != nil {
			return fmt.Errorf("tick %d: %w", r.Server.Tick(), err)
		}
	}
	return nil
}
