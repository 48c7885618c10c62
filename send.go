package sightline

import (
	"strconv"
	"sync"

	"github.com/sightline-engine/sightline/replication"
)

// worker composes the packets of some of the players.
type worker struct {
	encoder *replication.Encoder
	// ends holds, for each of its players, how many packets the encoder held after that player's.
	ends []int
	// callBytes is by RPC.
	callBytes []uint64
	panicked  any
}

func (s *Server) newWorker() *worker {
	w := &worker{encoder: replication.NewEncoder(s.state), callBytes: make([]uint64, len(s.schema.RPCs))}
	if s.game.priority != nil {
		w.encoder.Priority = func(player uint8, id NetID) float32 {
			s.priority.Lock()
			defer s.priority.Unlock()
			return s.game.priority(s, s.byID[player], id.Entity())
		}
	}
	return w
}

// playersPerWorker is the least share that pays for starting a goroutine.
const playersPerWorker = 4

func (s *Server) sendSnapshots() {
	players := s.players
	if workers := min(len(s.workers), len(players)/playersPerWorker); workers > 1 {
		s.sendInParallel(players, s.workers[:workers])
	} else {
		s.sendInTurn(players, s.workers[0])
	}
	s.taps.tickSent(s)
	s.calls.reset()
	for _, p := range players {
		if c := p.connection; c != nil {
			c.firstCall = 0
		}
	}
	for _, p := range players {
		if c := p.connection; c != nil && c.link.IsOverwhelmed() {
			s.Kick(p, "the connection fell more than "+strconv.Itoa(replication.MaxUnacknowledged)+" bytes of RPCs behind")
		}
	}
}

func (s *Server) sendInParallel(players []*Player, workers []*worker) {
	share := func(i int) []*Player { return players[i*len(players)/len(workers) : (i+1)*len(players)/len(workers)] }
	var others sync.WaitGroup
	for i, w := range workers[1:] {
		others.Go(func() {
			defer func() { w.panicked = recover() }() // so that it ends this server alone, from Step
			s.composeAll(w, share(i+1))
		})
	}
	func() {
		defer others.Wait()
		s.composeAll(workers[0], share(0))
	}()
	for i, w := range workers {
		if w.panicked != nil {
			panic(w.panicked)
		}
		s.transmit(w, share(i))
	}
}

// sendInTurn sends each player's packets while they are still in the nearest cache.
func (s *Server) sendInTurn(players []*Player, w *worker) {
	for _, p := range players {
		if c := p.connection; c != nil {
			w.encoder.Reset()
			s.compose(w, c)
			for i := 0; i < w.encoder.Len() && c.err == nil; i++ {
				c.to.Send(w.encoder.Packet(i))
			}
		}
	}
}

func (s *Server) composeAll(w *worker, players []*Player) {
	w.encoder.Reset()
	w.ends = w.ends[:0]
	for _, p := range players {
		if p.connection != nil {
			s.compose(w, p.connection)
		}
		w.ends = append(w.ends, w.encoder.Len())
	}
}

// compose touches nothing that is not the worker's or the connection's own.
func (s *Server) compose(w *worker, c *Connection) {
	c.link.Observe(w.encoder)
	for i := c.firstCall; i < len(s.calls.calls); i++ {
		call := &s.calls.calls[i]
		w.callBytes[call.RPC.Index] += uint64(c.link.Call(w.encoder, call))
	}
	if s.state.IsSending() {
		c.link.Compose(w.encoder)
	}
}

func (s *Server) transmit(w *worker, players []*Player) {
	packet := 0
	for i, p := range players {
		for ; packet < w.ends[i]; packet++ {
			if c := p.connection; c != nil {
				c.to.Send(w.encoder.Packet(packet))
			}
		}
	}
}
