package rtc

import "time"

const (
	// tickInterval is the period that [sctp.Association.Tick] asks for.
	tickInterval = 100 * time.Millisecond
	// watchInterval is how long an owner can have stopped calling Receive before
	// the sweeper stands in for it.
	watchInterval = time.Second
)

// sweeper frees the sessions that have ended, and attends to those whose owners
// do not call Receive often enough. Waking a thread costs as much as a player's
// whole tick, so while there are neither it seldom looks.
type sweeper struct{ woken chan struct{} }

// wake says that a session has opened or ended.
func (s sweeper) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (l *Listener) runSweeper() {
	var sessions []*session
	timer, last := time.NewTimer(0), time.Now()
	defer timer.Stop()
	for woken := l.sweeper.woken; ; {
		select {
		case <-l.stop:
			return
		case <-woken:
			timer.Reset(tickInterval)
			woken = nil
			continue
		case <-timer.C:
		}
		now := time.Now()
		sessions, woken = l.router.appendSessions(sessions[:0]), l.sweeper.woken
		if busy := sweep(sessions, now, int32(now.Sub(last)/tickInterval)); busy {
			timer.Reset(tickInterval)
			woken = nil
		} else if len(sessions) > 0 {
			timer.Reset(watchInterval)
		}
		l.socket.Flush()
		clear(sessions)
		last = now
	}
}

// sweep reports whether any session needs it again soon. An owner should have
// called Receive a number of times since the last sweep.
func sweep(sessions []*session, now time.Time, receives int32) (busy bool) {
	for _, s := range sessions {
		switch {
		case s.IsOpen():
			if s.receives.Swap(0) < max(receives, 1) {
				s.attend(now)
				busy = true
			}
		case s.lingering:
			s.listener.router.remove(s)
			s.release()
		case s.Err() != nil:
			s.lingering, busy = true, true
		}
	}
	return busy
}
