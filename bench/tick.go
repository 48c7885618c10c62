package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/bench/workload"
)

// measureTicks plays the same script twice. The rehearsal has a real client for every player, and checks their state.
// The timed run has none to disturb the server's caches: it is fed what they sent. As in the Colyseus benchmark, it keeps
// three players' packets and counts the rest. Those must be the same bytes, and the rest the same lengths.
func measureTicks(work workload.Work, links network) (figures, error) {
	clients := newAudience(work, links)
	rehearsal, err := play(work, clients, "")
	if err != nil {
		return nil, err
	}
	tape, watched := clients.tape, clients.watched
	visible := float64(clients.visible) / float64(workload.MeasuredTicks*work.Scenario.Players)

	timed, err := play(work, &playback{tape: tape}, *cpuProfile)
	if err != nil {
		return nil, err
	}
	if timed.digest != rehearsal.digest {
		return nil, errors.New("the timed server did not send the bytes that the clients were checked on")
	}
	var decoding []float64
	for _, r := range watched {
		us, err := r.Replay(work.NewGame())
		if err != nil {
			return nil, err
		}
		decoding = append(decoding, us)
	}
	return figures{
		"tick_ms":               round(mean(timed.tickMS), 4),
		"tick_p99_ms":           round(percentile(timed.tickMS, 0.99), 4),
		"tick_median_ms":        round(percentile(timed.tickMS, 0.5), 4),
		"join_tick_ms":          round(percentile(timed.joinTickMS, 0.5), 4),
		"bytes_per_player_tick": round(float64(timed.bytes)/float64(workload.MeasuredTicks*work.Scenario.Players), 1),
		"join_bytes":            timed.joinBytes,
		"decode_us":             round(mean(decoding), 2),
		"visible_mean":          round(visible, 2),
		"allocs_per_tick":       round(float64(timed.allocations)/workload.MeasuredTicks, 2),
		"bytes_per_entity":      timed.heap / int64(work.Scenario.Entities),
	}, nil
}

// packet travels to or from the client of one connection. Connections are numbered in the order made.
type packet struct {
	connection int
	data       []byte
}

// players is the other end of a run's connections.
type players interface {
	// connect is told of the next connection, whose player sees from a pawn.
	connect(r *run, pawn int, owns bool) error
	disconnect(connection int)
	readsPackets() bool
	// due returns the packets that reach the server before its next tick.
	due() []packet
	// deliver takes what the server sent in a tick.
	deliver(r *run) error
	// hasWorld reports whether the newest connection's client has every entity.
	hasWorld(r *run) bool
	// settle says that the world has stopped or started again. While it is still, nothing is lost.
	settle(still bool)
	check(r *run) error
}

// outbox holds one tick's packets.
type outbox struct {
	buffer  []byte
	packets []packet
}

type sender struct {
	box        *outbox
	connection int
	// keeps says that the packets are copied. They are counted in any case.
	keeps, watched bool
	bytes          int
}

func (s *sender) Send(data []byte) {
	if s.bytes += len(data); s.keeps {
		box, start := s.box, len(s.box.buffer)
		box.buffer = append(box.buffer, data...)
		box.packets = append(box.packets, packet{s.connection, box.buffer[start:]})
	}
}

// isWatched reports whether a pawn's player is one of the three whose packets are always kept.
func isWatched(pawn, players int) bool { return pawn == 0 || pawn == players/2 || pawn == players-1 }

// run is one server's way through the script, and what was measured on it.
type run struct {
	*workload.Stage
	players     players
	connections []*sightline.Connection
	senders     []*sender
	sent        outbox
	measuring   bool

	tickMS, joinTickMS []float64
	bytes, joinBytes   int
	allocations        uint64
	heap               int64
	digest             uint32
}

const (
	// settleTicks is enough for the slowest link to make good what it lost.
	settleTicks = 40
	// joins is how many are timed, since one tick's time is noisy.
	joins        = 5
	maxJoinTicks = 2000
)

func play(work workload.Work, others players, profile string) (*run, error) {
	motion := workload.NewMotion(work.Scenario, work.Seed)
	r := &run{players: others, tickMS: make([]float64, 0, workload.MeasuredTicks)}
	r.sent = outbox{make([]byte, 0, work.Scenario.Players<<16), make([]packet, 0, work.Scenario.Players<<6)}
	debug.FreeOSMemory() // of the last run, which the runtime would otherwise do during the timed ticks
	before := liveHeap()
	server, err := sightline.NewServer(work.NewGame(), sightline.ServerOptions{})
	if err != nil {
		return nil, err
	}
	r.Stage = work.NewStage(server, motion)
	for pawn := range motion.Players {
		if err := r.join(pawn, true); err != nil {
			return nil, err
		}
	}
	if err := r.ticks(workload.WarmupTicks, true); err != nil {
		return nil, err
	}
	if err := withProfile(profile, r.measure); err != nil {
		return nil, err
	}
	r.heap = liveHeap() - before
	if err := r.measureJoinBytes(); err != nil {
		return nil, err
	}
	return r, r.measureJoinTicks()
}

func (r *run) measure() error {
	var before, after runtime.MemStats
	r.measuring = true
	runtime.ReadMemStats(&before)
	err := r.ticks(workload.MeasuredTicks, true)
	runtime.ReadMemStats(&after)
	r.measuring, r.allocations = false, after.Mallocs-before.Mallocs
	return err
}

func (r *run) measureJoinBytes() error {
	r.players.settle(true)
	if err := r.ticks(settleTicks, false); err != nil {
		return err
	}
	if err := r.players.check(r); err != nil {
		return err
	}
	r.leave()
	if err := errors.Join(r.ticks(1, false), r.join(0, false)); err != nil {
		return err
	}
	newest := len(r.connections) - 1
	for range maxJoinTicks {
		if err := r.ticks(1, false); err != nil {
			return err
		}
		for _, p := range r.sent.packets {
			if p.connection == newest {
				r.joinBytes += len(p.data)
			}
		}
		if r.players.hasWorld(r) {
			return r.players.check(r)
		}
	}
	return fmt.Errorf("a new player did not have the world after %d ticks", maxJoinTicks)
}

// measureJoinTicks times ticks of the moving world in which the last player joins, AddPlayer included.
func (r *run) measureJoinTicks() error {
	r.players.settle(false)
	for range joins {
		r.leave()
		if err := r.ticks(5, true); err != nil {
			return err
		}
		start := time.Now()
		if err := r.join(0, false); err != nil {
			return err
		}
		adding := time.Since(start)
		took, err := r.tick(true)
		if err != nil {
			return err
		}
		r.joinTickMS = append(r.joinTickMS, milliseconds(adding+took))
	}
	return nil
}

func (r *run) join(pawn int, owns bool) error {
	to := &sender{box: &r.sent, connection: len(r.connections), watched: isWatched(pawn, r.Players)}
	to.keeps = to.watched || r.players.readsPackets()
	c, err := r.Server.AddPlayer(to, nil)
	if err != nil {
		return err
	}
	r.connections, r.senders = append(r.connections, c), append(r.senders, to)
	if owns {
		err = r.Seat(c.Player())
	} else {
		r.Server.SetViewpoint(c.Player(), r.Slots[pawn])
	}
	return errors.Join(err, r.players.connect(r, pawn, owns))
}

// leave removes the newest player, and keeps its pawn.
func (r *run) leave() {
	newest := len(r.connections) - 1
	p := r.connections[newest].Player()
	r.Unseat(p)
	r.Server.RemovePlayer(p)
	r.players.disconnect(newest)
}

func (r *run) ticks(n int, moving bool) error {
	for range n {
		if _, err := r.tick(moving); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) tick(moving bool) (time.Duration, error) {
	if moving {
		r.Step()
	} else {
		r.Rest()
	}
	due := r.players.due()
	r.sent.buffer, r.sent.packets = r.sent.buffer[:0], r.sent.packets[:0]

	start := time.Now()
	r.serve(due, moving)
	took := time.Since(start)

	for _, p := range r.sent.packets {
		if r.senders[p.connection].watched {
			r.digest = crc32.Update(r.digest, crc32.IEEETable, p.data)
		}
	}
	for _, s := range r.senders {
		if r.digest = r.digest*31 + uint32(s.bytes); r.measuring {
			r.bytes += s.bytes
		}
		s.bytes = 0
	}
	if r.measuring {
		r.tickMS = append(r.tickMS, milliseconds(took))
	}
	return took, r.players.deliver(r)
}

// serve is all that is timed. To see no more than that in a profile, pass -focus=serve to pprof.
//
//go:noinline
func (r *run) serve(due []packet, moving bool) {
	for _, p := range due {
		r.connections[p.connection].Receive(p.data)
	}
	if moving {
		r.Write()
	}
	r.Server.Step()
}

// tape is all that the clients did to a server.
type tape struct {
	// ticks holds the packets that arrived before each.
	ticks [][]packet
	// joinedAt is the tick after which the late player had the world.
	joinedAt uint32
}

// record keeps a tick's packets side by side in memory, as a socket's batch would have them.
func (t *tape) record(due []packet) []packet {
	var all []byte
	for _, p := range due {
		all = append(all, p.data...)
	}
	due = slices.Clone(due)
	for i, p := range due {
		due[i].data, all = all[:len(p.data)], all[len(p.data):]
	}
	t.ticks = append(t.ticks, due)
	return due
}

// playback stands in for the clients that made a tape.
type playback struct {
	tape
	next int
}

func (p *playback) due() []packet {
	p.next++
	return p.ticks[p.next-1]
}

func (p *playback) hasWorld(r *run) bool        { return r.Server.Tick() >= p.joinedAt }
func (*playback) connect(*run, int, bool) error { return nil }
func (*playback) disconnect(int)                {}
func (*playback) readsPackets() bool            { return false }
func (*playback) deliver(*run) error            { return nil }
func (*playback) settle(bool)                   {}
func (*playback) check(*run) error              { return nil }

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// withProfile runs fn under the CPU profiler, unless path is empty.
func withProfile(path string, fn func() error) error {
	if path == "" {
		return fn()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = fn()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
