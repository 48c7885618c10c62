package rtc

import "time"

const (
	// tickInterval is the period that [sctp.Association.Tick] asks for.
	tickInterval = 100 * time.Millisecond
	// watchInterval is how often the sweeper looks for an owner that has stopped
	// calling Receive, if nothing that arrives for it gives that away.
	watchInterval = time.Second
)

// sweeper frees the sessions that have ended, and attends to those whose owners
// do not call Receive often enough. Waking a thread costs as much as a player's
// whole tick, so while there are neither it seldom looks.
type sweeper struct{ woken chan struct{} }

// wake says that a session has opened or ended, or may have been left alone.
func (s sweeper) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (l *Listener) runSweeper() {
	var sessions []*session
	timer := time.NewTimer(0)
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
		sessions, woken = l.router.appendSessions(sessions[:0]), l.sweeper.woken
		if busy := l.sweep(sessions, time.Now()); busy {
			timer.Reset(tickInterval)
			woken = nil
		} else if len(sessions) > 0 {
			timer.Reset(watchInterval)
		}
		l.socket.Flush()
		clear(sessions)
	}
}

// sweep reports whether any session needs it again soon.
func (l *Listener) sweep(sessions []*session, now time.Time) (busy bool) {
	for _, s := range sessions {
		switch {
		case s.IsOpen():
			if now.Sub(l.openedAt)-time.Duration(s.receivedAt.Load()) >= tickInterval {
				s.attend(now)
				busy = true
			}
		case s.lingering:
			l.router.remove(s)
			s.release()
		case s.Err() != nil:
			s.lingering, busy = true, true
		}
	}
	return busy
}
