package host

import (
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/ecs"
)

// maxCatchUp is how many overdue ticks a room runs back to back. It skips any
// more, so that one stall does not become a long burst.
const maxCatchUp = 5

// loop is the part of a room that only its goroutine touches.
type loop struct {
	room      *Room
	server    *sightline.Server
	opened    bool
	occupants []*occupant
	tasks     []task // taken from the mailbox and not yet run
	observers []RoomHooks

	now         time.Time // when this tick began
	lateness    time.Duration
	times       []SystemTime
	meter       meter
	overloadLog *rate.Sometimes
}

func (l *loop) start() {
	r := l.room
	l.overloadLog = newThrottle()
	warnings := &rate.Sometimes{First: 10, Interval: time.Second}
	_, err := sightline.NewServer(r.game.Rules, sightline.ServerOptions{
		Seed:    rand.Uint32(),
		Workers: r.game.Workers,
		Setup:   l.setUp,
		Warn:    func(message string) { warnings.Do(func() { r.log.Warn("the engine warns", "warning", message) }) },
		Time:    l.timeSystem,
	})
	if err != nil {
		panic(startFailure{err})
	}
	l.opened = true
	r.game.metrics.rooms.Inc()
	r.log.Debug("room opened")
}

func (l *loop) setUp(s *sightline.Server) {
	r := l.room
	l.server = s
	ecs.AddResource(s, &roomResource{r})
	for _, observe := range r.host.config.Observers {
		l.observers = append(l.observers, observe(r, s))
	}
	if err := r.game.OnCreate.run(r); err != nil {
		panic(startFailure{err})
	}
}

func (l *loop) timeSystem(name string, run func()) {
	began := time.Since(l.now) // One reading of the monotonic clock, where Now takes two.
	run()
	l.times = append(l.times, SystemTime{name, time.Since(l.now) - began})
}

// run ticks until the room is told to close.
func (l *loop) run() {
	r, period := l.room, l.room.game.period
	timer := time.NewTimer(period)
	defer timer.Stop()
	due := time.Now()
	for !isClosed(r.closing) {
		if len(l.occupants) == 0 && !r.game.TickWhenEmpty {
			l.sleep()
			due = time.Now()
			continue
		}
		if time.Until(due) > 0 {
			select {
			case <-timer.C:
			case <-r.closing:
				return
			}
		}
		l.now = time.Now()
		l.lateness = l.now.Sub(due)
		if skipped := l.lateness/period - maxCatchUp; skipped > 0 {
			due = due.Add(skipped * period)
			l.reportOverload(int(skipped))
		}
		// A thread that goes idle during the tick sleeps until the next timer, and would have to be woken to hear of this one.
		due = due.Add(period)
		timer.Reset(due.Sub(l.now))
		l.tick()
	}
}

// sleep waits for tasks, and runs them without moving the world on.
func (l *loop) sleep() {
	l.meter.publish(l)
	select {
	case <-l.room.mailbox.wake:
		l.now = time.Now()
		l.runTasks(false)
	case <-l.room.closing:
	}
}

func (l *loop) reportOverload(skipped int) {
	l.room.game.metrics.skippedTicks.Add(float64(skipped))
	l.overloadLog.Do(func() {
		l.room.log.Warn("the room is overloaded and has skipped ticks", "skipped", skipped, "late", l.lateness)
	})
}

func (l *loop) tick() {
	l.runTasks(false)
	for _, o := range l.occupants {
		o.receive()
	}
	l.times = l.times[:0]
	l.server.Step()
	for _, o := range l.occupants {
		o.flush()
	}
	for _, o := range l.occupants {
		o.review()
	}
	l.occupants = slices.DeleteFunc(l.occupants, func(o *occupant) bool { return o.gone })
	for _, hooks := range l.observers {
		if hooks.AfterStep != nil {
			hooks.AfterStep(l.times)
		}
	}
	l.meter.record(l)
}

// Lateness returns how long after its due time the current tick began. It is
// for the room's tick.
func (r *Room) Lateness() time.Duration { return r.loop.lateness }

func (l *loop) runTasks(last bool) {
	for l.tasks = l.room.mailbox.take(last); len(l.tasks) > 0; l.tasks = l.tasks[1:] {
		if t := l.tasks[0]; t.fn != nil {
			t.fn(l.server)
		} else {
			l.seat(t.seat, t.link)
		}
	}
	l.tasks = nil
}

// finish tells the players why the room has closed, and runs the last hooks.
// After a failure the world may be broken, so its own hooks are left out.
func (l *loop) finish() {
	r := l.room
	r.end(errCrashed) // Game code can also leave by runtime.Goexit.
	for _, o := range l.occupants {
		o.hangUp(r.cause.Reason)
	}
	if r.Err() == nil && l.opened {
		r.guard(func() {
			l.runTasks(true)
			for _, p := range slices.Clone(l.server.Players()) {
				l.server.RemovePlayer(p)
			}
		})
	}
	for _, t := range append(l.tasks, r.mailbox.take(true)...) {
		if t.link != nil {
			dismiss(t.link, r.cause.Reason)
		}
	}
	l.occupants, l.tasks = nil, nil
	if l.opened {
		l.meter.publish(l)
		r.game.metrics.rooms.Dec()
		if r.game.OnClose != nil {
			r.guard(func() { r.game.OnClose(r) })
		}
		r.log.Debug("room closed")
	}
	for _, hooks := range l.observers {
		if hooks.Closed != nil {
			r.guard(hooks.Closed)
		}
	}
}
