package rtc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/dtls/v4"

	"github.com/sightline-engine/sightline/netio"
	"github.com/sightline-engine/sightline/netio/internal/endpoint"
	"github.com/sightline-engine/sightline/netio/internal/sctp"
	"github.com/sightline-engine/sightline/netio/internal/udp"
)

// maxArrivals bounds what one client can make a tick decrypt.
const maxArrivals = 64

// unattendedArrivals is how many suggest that the owner has stalled.
const unattendedArrivals = 8

// arrival describes a DTLS datagram, or an authentic connectivity check.
type arrival struct {
	from  udp.Path
	check bool
	// protected is what isProtected said.
	protected bool
}

// session is the server's end of one connection: SCTP inside DTLS.
//
// It has a goroutine only for its handshake. Once open, it does its work in
// Receive and Send, on the goroutine of the room's tick.
type session struct {
	*endpoint.Endpoint
	route    route
	listener *Listener
	socket   *udp.Socket
	// listed says that the session is in the backlog.
	listed atomic.Bool
	offer  offer
	ice    credentials

	arrivals endpoint.Queue[arrival]
	arrived  chan struct{} // wakes the handshake

	// receivedAt is the time of the last Receive, since the listener opened.
	receivedAt atomic.Int64
	// unflushed says that a datagram has been queued since the last Flush.
	unflushed atomic.Bool
	// lingering is the sweeper's note that the session has ended. The peer is
	// told one sweep later, or it might drop the last messages unread.
	lingering bool

	mu       sync.Mutex
	dtls     *dtls.DetachedConn // nil until the client starts DTLS
	sctp     *sctp.Association
	budget   handshakeBudget
	paths    pathFinder
	probing  bool // output goes to the candidate path
	tickedAt time.Time
	reached  bool // something authentic has arrived
}

func newSession(l *Listener, o offer) *session {
	s := &session{
		Endpoint: endpoint.New(),
		listener: l,
		socket:   l.socket,
		offer:    o,
		ice:      newCredentials(),
		arrivals: endpoint.Queue[arrival]{Limit: maxArrivals},
		arrived:  make(chan struct{}, 1),
		tickedAt: time.Now(),
	}
	s.sctp = sctp.New(uint32(randomUint64())|1, s)
	return s
}

func (s *session) Receive(fn func(message []byte)) {
	if s.IsOpen() {
		now := time.Now()
		s.receivedAt.Store(int64(now.Sub(s.listener.openedAt)))
		s.socket.Poll(now)
		s.listener.backlog.share(now)
		s.attend(now)
	}
	s.Endpoint.Receive(fn)
}

// attend handles what has arrived for an open session, and keeps its timers.
func (s *session) attend(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handleArrivals(now)
	if now.Sub(s.tickedAt) < tickInterval {
		return
	}
	s.tickedAt = now.Add(-(now.Sub(s.tickedAt) % tickInterval))
	s.sctp.Tick()
	if s.handleEvents(); s.unflushed.Load() { // An owner with nothing to say does not flush.
		s.Flush()
	}
	// Only the address that we send to can consent to more (RFC 7675).
	if timeout := s.listener.config.IdleTimeout; now.Sub(s.paths.heardAt) > timeout {
		s.end(fmt.Errorf("%w for %v", netio.ErrTimeout, timeout))
	}
}

func (s *session) handleArrivals(now time.Time) {
	s.arrivals.Drain(func(a arrival, datagram []byte) { s.handleArrival(a, datagram, now) })
}

func (s *session) Send(message []byte) {
	if s.Sendable(message) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sctp.Send(message)
		s.handleEvents()
	}
}

func (s *session) Flush() {
	s.unflushed.Store(false)
	s.socket.Flush()
}

// Close leaves the farewell to the listener's sweeper.
func (s *session) Close() {
	s.socket.Flush()
	s.end(netio.ErrClosed)
}

func (s *session) end(cause error) {
	s.End(cause)
	s.listener.sweeper.wake()
}

func (s *session) enqueue(a arrival, datagram []byte) {
	// pion passes each datagram to a goroutine and back, which costs more than decrypting it. Records stand alone, so
	// those that arrive from one address between two ticks go together.
	const joinedSize = 1500
	size := -1
	if a.protected = !a.check && isProtected(datagram); a.protected {
		size = joinedSize
	}
	if s.arrivals.Join(a, datagram, size) == unattendedArrivals {
		s.listener.sweeper.wake()
	}
	if s.IsOpen() {
		s.listener.backlog.add(s)
	}
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

func (s *session) handleArrival(a arrival, datagram []byte, now time.Time) {
	if s.Err() != nil {
		return
	}
	if !a.check {
		if s.sctp.Established() && !a.protected {
			return
		}
		_ = s.dtls.HandleDatagram(datagram, nil) // A fatal error also comes as an event.
		if authentic := s.handleEvents(); !authentic {
			return
		}
	}
	s.reached = true
	if !s.sctp.Established() {
		return
	}
	if nonce, probe := s.paths.heard(a, now); probe {
		s.probing = true
		s.sctp.Heartbeat(nonce)
		s.handleEvents()
		s.probing = false
	}
}

// isProtected reports whether a DTLS 1.2 datagram is just one or two records of
// encrypted data or alerts. Nothing else is needed after the handshake, and
// anything else could be forged, or bring more work into a tick.
func isProtected(datagram []byte) bool {
	const headerSize, alert, applicationData, maxRecords = 13, 21, 23, 2
	for records := 0; records < maxRecords && len(datagram) >= headerSize; records++ {
		kind, epoch := datagram[0], binary.BigEndian.Uint16(datagram[3:])
		end := headerSize + int(binary.BigEndian.Uint16(datagram[11:]))
		if kind != alert && kind != applicationData || epoch != 1 || end > len(datagram) {
			return false
		}
		datagram = datagram[end:]
	}
	return len(datagram) == 0
}

// handleEvents acts on what DTLS has produced, and reports whether that
// included data from the peer.
func (s *session) handleEvents() (authentic bool) {
	for {
		switch event := s.dtls.NextEvent(); event.Kind {
		case dtls.DetachedNoEvent:
			return authentic
		case dtls.DetachedWriteDatagrams:
			to := *s.paths.current.Load()
			if s.probing {
				to = s.paths.candidate
			}
			for _, datagram := range event.Datagrams {
				if s.sctp.Established() || s.budget.spend(len(datagram)) {
					s.socket.Send(to, datagram)
					s.unflushed.Store(true)
				}
			}
		case dtls.DetachedApplicationData:
			authentic = true
			if err := s.sctp.Handle(event.Data); err != nil {
				s.fail(err)
			}
		case dtls.DetachedClosed:
			if errors.Is(event.Err, dtls.ErrConnClosed) {
				s.fail(netio.ErrPeerClosed)
			} else {
				s.fail(fmt.Errorf("%w: DTLS: %w", netio.ErrProtocol, event.Err))
			}
		}
	}
}

func (s *session) fail(cause error) {
	if s.sctp.Established() {
		s.Open() // A peer may connect, send and leave within one drain.
	} else {
		cause = fmt.Errorf("%w: %w", netio.ErrHandshake, cause)
	}
	s.end(cause)
}

// Deliver implements [sctp.Handler].
func (s *session) Deliver(message []byte) {
	if s.Endpoint.Deliver(message); s.Err() != nil {
		s.listener.sweeper.wake()
	}
}

// Transmit implements [sctp.Handler]. The result comes as an event.
func (s *session) Transmit(packet []byte) { _, _ = s.dtls.Write(packet) }

// Echoed implements [sctp.Handler].
func (s *session) Echoed(nonce uint64) { s.paths.echoed(nonce) }

// release tells the peer that an ended session is over, and frees it.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dtls != nil {
		s.sctp.Abort()
		_ = s.dtls.Close() // The session already has its cause.
		s.handleEvents()
	}
}
