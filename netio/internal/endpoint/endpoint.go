// Package endpoint is the part of a [netio.Conn] that all transports share:
// its life cycle and its inbox.
package endpoint

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sightline-engine/sightline/netio"
)

// MaxWaiting is how many messages may wait in each direction.
const MaxWaiting = 256

// Endpoint implements Receive, Opened, Done and Err of [netio.Conn].
type Endpoint struct {
	inbox        Queue[struct{}]
	opened, done chan struct{}

	// These say the same as the two channels, and are far cheaper to ask.
	hasOpened, hasEnded atomic.Bool

	mu  sync.Mutex // orders the closing of the two channels
	err error      // written once, before hasEnded is set
}

// New returns an endpoint that is neither open nor ended.
func New() *Endpoint {
	return &Endpoint{
		inbox:  Queue[struct{}]{Limit: MaxWaiting},
		opened: make(chan struct{}),
		done:   make(chan struct{}),
	}
}

// Open closes Opened, unless the endpoint has already opened or ended.
func (e *Endpoint) Open() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.hasOpened.Load() && !e.hasEnded.Load() {
		e.hasOpened.Store(true)
		close(e.opened)
	}
}

// End closes Done. The first cause given is the one that Err reports.
func (e *Endpoint) End(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.hasEnded.Load() {
		e.err = cause
		e.hasEnded.Store(true)
		close(e.done)
	}
}

// IsOpen reports whether the endpoint has opened and not ended.
func (e *Endpoint) IsOpen() bool { return e.hasOpened.Load() && !e.hasEnded.Load() }

// Sendable reports whether message should be transmitted. It panics if the
// message's length breaks the contract of [netio.Conn].
func (e *Endpoint) Sendable(message []byte) bool {
	if len(message) == 0 || len(message) > netio.MaxMessageSize {
		panic(fmt.Sprintf("netio: Send of %d bytes; a message has 1 to %d", len(message), netio.MaxMessageSize))
	}
	return e.IsOpen()
}

// Deliver queues a copy of a peer's message for Receive. An empty message is
// ignored, and one that is too long ends the endpoint.
func (e *Endpoint) Deliver(message []byte) {
	switch {
	case len(message) > netio.MaxMessageSize:
		e.End(fmt.Errorf("%w: a message is longer than %d bytes", netio.ErrProtocol, netio.MaxMessageSize))
	case len(message) > 0 && !e.hasEnded.Load():
		e.inbox.Push(struct{}{}, message)
	}
}

// Receive implements [netio.Conn]. It holds messages back until the endpoint
// has opened, so that a reply to one is never dropped for being early.
func (e *Endpoint) Receive(fn func(message []byte)) {
	if e.hasOpened.Load() {
		e.inbox.Drain(func(_ struct{}, message []byte) { fn(message) })
	}
}

// Opened implements [netio.Conn].
func (e *Endpoint) Opened() <-chan struct{} { return e.opened }

// Done implements [netio.Conn].
func (e *Endpoint) Done() <-chan struct{} { return e.done }

// Err implements [netio.Conn].
func (e *Endpoint) Err() error {
	if e.hasEnded.Load() {
		return e.err
	}
	return nil
}
