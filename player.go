package sightline

import (
	"errors"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/sightline-engine/sightline/replication"
	"github.com/sightline-engine/sightline/systems"
)

var (
	// ErrServerFull is why the 255th player is refused.
	ErrServerFull = errors.New("the server is full: it has 254 players")
	// ErrLeft ends the connection of a client that said goodbye.
	ErrLeft = replication.ErrLeft

	errClosed   = errors.New("the connection was closed")
	errReplaced = errors.New("the player resumed on another connection")
	errRemoved  = errors.New("the player was removed")
)

// Player is someone in a server's world. It outlasts a dropped connection, and never comes back once removed, even if
// its id does.
type Player struct {
	// Identity is what AddPlayer was given.
	Identity any

	server     *Server
	id         PlayerID
	sight      *systems.Sight
	connection *Connection
	removed    bool

	inputs *systems.InputBuffer
	input  []uint32
	// coder reads what the player sends. A reference to an entity that it does not know reads as none.
	coder replication.Coder
}

// ID returns the player's id, from 1 to MaxPlayers.
func (p *Player) ID() PlayerID { return p.id }

// IsConnected reports whether the player has a connection.
func (p *Player) IsConnected() bool { return p.connection != nil }

// IsRemoved reports whether the player has left.
func (p *Player) IsRemoved() bool { return p.removed }

// InputState returns how the player's input stands in the current tick.
func (p *Player) InputState() InputState { return p.inputs.State }

// InputOf returns a player's input for the current tick, for games in which it drives something other than a pawn.
func InputOf[I any](p *Player) (input I) {
	layout := p.server.schema.Input
	if layout.Type != reflect.TypeFor[I]() {
		panic("sightline: InputOf: the game's input is a " + layout.Type.String())
	}
	if p.input != nil {
		p.coder.StoreOne(layout.Fields, unsafe.Pointer(&input), p.input)
	}
	return input
}

// LinkStats describes a player's current connection.
type LinkStats struct {
	BytesSent, PacketsSent, PacketsLost uint64
	// RoundTrip includes the waits for the client's next packet and the server's next tick.
	RoundTrip time.Duration
	// Budget is the bytes per tick that the player may be sent at the moment.
	Budget int
	// SilentFor is the time since the client last acknowledged anything new. The engine has no time-outs; the host uses
	// this for its own.
	SilentFor time.Duration
}

// Stats describes the player's connection. It is zero if there is none.
func (p *Player) Stats() LinkStats {
	if p.connection == nil {
		return LinkStats{}
	}
	s, w := p.connection.link.Stats(), p.server
	return LinkStats{s.BytesSent, s.PacketsSent, s.PacketsLost, w.duration(float64(s.RoundTrip)), s.Budget, w.duration(float64(s.SilentFor))}
}

// Connection is one client's link to a player. Once it has ended, its methods do nothing.
type Connection struct {
	server *Server
	player *Player
	to     Sender
	link   *replication.Link
	// firstCall is the first of the queued calls that was made after the connection.
	firstCall int
	err       error
}

// Player returns whom the connection is for.
func (c *Connection) Player() *Player { return c.player }

// Err returns why the connection has ended, or nil.
func (c *Connection) Err() error { return c.err }

// Receive takes a packet from the client, and does not keep it. Call it between Steps. A packet that no client would send
// gets the player kicked.
func (c *Connection) Receive(packet []byte) {
	if c.err != nil {
		return
	}
	switch err := c.link.Receive(packet, c.player.inputs); {
	case err == nil:
	case errors.Is(err, ErrLeft):
		c.end(err)
		c.server.RemovePlayer(c.player)
	default:
		c.server.Kick(c.player, err.Error())
	}
}

// Close ends a connection whose link is gone. The player stays, with its entities, until Resume or RemovePlayer.
func (c *Connection) Close() { c.end(errClosed) }

func (c *Connection) end(why error) {
	if c != nil && c.err == nil {
		c.err, c.link, c.player.connection = why, nil, nil
	}
}

// AddPlayer turns a connection into a player with the lowest free id, and runs the OnJoin hooks. If there is none, it
// sends the client the reason and returns [ErrServerFull].
func (s *Server) AddPlayer(to Sender, identity any) (*Connection, error) {
	free := slices.Index(s.byID[1:MaxPlayers+1], nil)
	if free < 0 {
		sayGoodbye(to, ErrServerFull.Error())
		return nil, ErrServerFull
	}
	p := &Player{Identity: identity, server: s, id: PlayerID(free + 1)}
	p.sight, s.byID[p.id] = s.visibility.AddPlayer(p.id), p
	p.coder.Finite, p.coder.Translate = true, func(e Entity) Entity {
		if s.Alive(e) && p.connection != nil && p.connection.link.Knows(replication.NetIDOf(e)) {
			return e
		}
		return Entity{}
	}
	s.listPlayers()
	c := s.Resume(p, to)
	for _, join := range s.game.hooks.join {
		if !p.removed {
			join(s, p)
		}
	}
	return c, nil
}

func (s *Server) listPlayers() {
	s.players = slices.DeleteFunc(slices.Clone(s.byID[:]), func(p *Player) bool { return p == nil || p.removed })
}

// Resume gives a player a new connection, to a client that knows nothing, and ends its old one.
func (s *Server) Resume(p *Player, to Sender) *Connection {
	c := &Connection{server: s, player: p, to: to, firstCall: len(s.calls.calls)}
	if p.removed {
		c.err = errRemoved
		sayGoodbye(to, c.err.Error())
		return c
	}
	p.connection.end(errReplaced)
	c.link = replication.NewLink(s.state, &p.sight.View, uint8(p.id), min(s.game.ByteBudget, replication.MaxBudget))
	p.connection, p.inputs = c, systems.NewInputBuffer(s.schema, s.game.TickRate, s.tick)
	return c
}

// sayGoodbye sends the reason a few times, since nothing will acknowledge it.
func sayGoodbye(to Sender, reason string) {
	packet := Goodbye(reason)
	for range 3 {
		to.Send(packet)
	}
}

// Kick removes a player, and tells its client why.
func (s *Server) Kick(p *Player, reason string) {
	if c := p.connection; c != nil {
		sayGoodbye(c.to, reason)
		c.end(errors.New(reason))
	}
	s.RemovePlayer(p)
}

// RemovePlayer runs the OnLeave hooks, and then destroys the player's controllers and the pawns that they possess.
// Whoever gets its id next inherits nothing.
func (s *Server) RemovePlayer(p *Player) {
	if p.removed {
		return
	}
	p.connection.end(errRemoved)
	p.removed = true
	s.listPlayers()
	s.Defer(func() {
		for _, leave := range s.game.hooks.leave {
			leave(s, p)
		}
		s.ownership.RemovePlayer(p.id)
		s.visibility.RemovePlayer(p.sight)
		s.byID[p.id] = nil
	})
}

// GetPlayer returns the player with an id, or nil.
func (s *Server) GetPlayer(id PlayerID) *Player { return s.byID[id] }

// Players returns the players in order of id. The list does not change afterwards, and must not be changed.
func (s *Server) Players() []*Player { return s.players }

// has reports whether p is one of the server's players, or is still leaving.
func (s *Server) has(p *Player) bool { return p != nil && s.byID[p.id] == p }
