package rtc

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// leastShared is the number of sessions with datagrams waiting that pays for a
// second goroutine.
const leastShared = 8

// backlog lists the open sessions that have datagrams to decrypt, and has a
// second goroutine decrypt some while a tick works through the rest.
//
// That takes less processor time in all, not only less waiting. pion hands each
// datagram to a goroutine and back, and each hand-over wakes an idle processor,
// which finds nothing to do and sleeps again. A busy one is not woken.
type backlog struct {
	mu       sync.Mutex
	sessions []*session
	count    atomic.Int32
	// sharing is set while the second goroutine runs, and owns taken.
	sharing atomic.Bool
	taken   []*session
}

func (b *backlog) add(s *session) {
	if !s.listed.Swap(true) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.sessions = append(b.sessions, s)
		b.count.Add(1)
	}
}

// share takes what is listed, and starts on it if that is enough. It does not wait.
func (b *backlog) share(now time.Time) {
	if b.count.Load() == 0 || b.sharing.Swap(true) {
		return
	}
	b.mu.Lock()
	b.taken, b.sessions = b.sessions, b.taken[:0]
	b.count.Store(0)
	b.mu.Unlock()
	for _, s := range b.taken {
		s.listed.Store(false)
	}
	if len(b.taken) < leastShared || runtime.GOMAXPROCS(0) == 1 {
		b.finish()
		return
	}
	go func() {
		for _, s := range b.taken {
			if s.mu.TryLock() { // otherwise its own room is at it
				s.handleArrivals(now)
				s.mu.Unlock()
			}
		}
		b.finish()
	}()
}

func (b *backlog) finish() {
	clear(b.taken)
	b.sharing.Store(false)
}
