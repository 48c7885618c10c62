package simulation

import (
	"slices"
	"time"

	"github.com/sightline-engine/sightline/ecs"
)

// endTick is S2: it runs after the game's systems, and settles what each player may see.
func (s *simulation) endTick() {
	for i, p := range s.seats {
		if p.player == nil || s.isTwin() && i != spySeat {
			continue
		}
		from := s.viewpoints(p)
		for _, e := range s.living {
			r := s.relation(p, from, e)
			if s.Rule == inRange {
				p.inRule[e] = r.groups&ruledGroup != 0
			}
			if s.isTwin() {
				s.disguise(e, sightOf(e, r))
			} else {
				s.reveal(p, e, r)
			}
		}
	}
	if s.isTwin() {
		s.actInSecret()
	}
	s.releaseCalls()
	for _, e := range s.units {
		e.track = append(e.track, e.state[fX])
	}
}

// reveal extends a trail, and settles who is owed the calls on its entity.
func (s *simulation) reveal(p *seat, e *entity, r relation) {
	if p.session == nil {
		return
	}
	now := sightOf(e, r)
	p.session.trail(e).extend(&now, s.tick)
	for _, c := range s.pending {
		if c.target == e && now.known && r.admits(c.audience) && slices.Contains(c.present, p.session) {
			c.owedTo = append(c.owedTo, p.session)
		}
	}
}

// depart is endTick for an entity that will not last until then. Calls on it
// still go out, and show it as it is now.
func (s *simulation) depart(e *entity) {
	called := slices.ContainsFunc(s.pending, func(c *call) bool { return c.target == e }) ||
		slices.Contains(e.fired, s.server.Tick()) // which flashes
	if s.isTwin() {
		s.disguiseDeparture(e)
		return
	}
	for _, p := range s.seats {
		if p.player != nil && called {
			s.reveal(p, e, s.relation(p, s.viewpoints(p), e))
		}
	}
}

// checkServer compares the server with the model, after a tick.
func (s *simulation) checkServer() {
	if s.server.Len() != len(s.living) {
		s.fail("O7: the server has %d entities, and should have %d", s.server.Len(), len(s.living))
	}
	for _, e := range s.living {
		if !s.server.Alive(e.onServer) {
			s.fail("O7: the server has lost entity %d", e.id)
			return
		}
		owner, parent := s.server.Owner(e.onServer), s.server.Parent(e.onServer)
		if int32(owner) != e.state[fOwner] || parent != s.entities[e.state[fParent]].onServer ||
			s.server.ControlledEntity(e.onServer) != s.entities[e.state[fPawn]].onServer {
			s.fail("O3: entity %d has owner %d and parent %v on the server, and should be%v", e.id, owner, parent, &e.state)
		}
		if told := s.hooked.of(e.onServer); e.kind != kindController && (told.owner != owner || told.parent != parent) {
			s.fail("O6: the server's hooks have not told of entity %d's owner or parent", e.id)
		}
	}
}

// rewind checks P4's bounds, with whatever delay the player's inputs claim.
func (s *simulation) rewind() {
	p := s.someSeat()
	if p == nil || s.isTwin() {
		return
	}
	x := func(e *entity) float32 { return 4 * ecs.Get[body](s.server, e.onServer).X }
	limit := int(maxRewind*time.Duration(s.TickRate)/time.Second) + s.SendEvery + 1
	s.server.Rewind(p.player.ID(), func() {
		for _, e := range s.units {
			past := []int32{e.state[fX]}
			if !p.owns(e) {
				past = append(past, e.track[max(0, len(e.track)-limit):]...)
			}
			const rounding = 0.01
			if x(e) < float32(slices.Min(past))-rounding || x(e) > float32(slices.Max(past))+rounding {
				s.fail("P4: for %s, entity %d is rewound to %v, outside %v", p.name, e.id, x(e), past)
			}
			s.tally["rewound entities"] += int(number(x(e) != float32(e.state[fX])))
		}
	})
	for _, e := range s.units {
		if x(e) != float32(e.state[fX]) {
			s.fail("P4: entity %d is not put back", e.id)
		}
	}
}
