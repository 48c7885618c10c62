// Package rtc is a WebRTC server for games: any number of connections, each one
// unordered and unreliable data channel, on a single UDP port.
//
// [Listen] opens the port. [Listener.Answer] turns a client's offer into a
// [netio.Conn], and [Listener.Handler] does so over HTTP. STUN, SDP and all
// cryptography are pion's.
package rtc

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/pion/dtls/v4/pkg/crypto/selfsign"

	"github.com/sightline-engine/sightline/internal/subscriber"
	"github.com/sightline-engine/sightline/netio"
	"github.com/sightline-engine/sightline/netio/internal/udp"
)

// The refusals of [Listener.Answer]. Test for them with [errors.Is].
var (
	ErrBadOffer = errors.New("bad WebRTC offer")
	ErrBusy     = errors.New("too many new connections")
)

// Listener is one UDP port and its connections. It is safe for concurrent use,
// so rooms that tick on their own goroutines can share it.
type Listener struct {
	config      Config
	candidates  []netip.AddrPort
	certificate tls.Certificate
	fingerprint string
	socket      *udp.Socket
	router      *router
	backlog     backlog

	mu       sync.Mutex
	halfOpen halfOpen
	closed   bool

	openedAt time.Time
	sweeper  sweeper
	stop     chan struct{}
	workers  sync.WaitGroup
}

// Stats are a listener's counters. Traffic is everything on its port,
// handshakes and keep-alives included, without UDP and IP headers.
type Stats struct {
	DatagramsSent, DatagramsReceived uint64
	BytesSent, BytesReceived         uint64
	Open, HalfOpen                   int
}

// Listen opens the UDP port. Its errors name the setting that is at fault.
func Listen(config Config) (*Listener, error) {
	config = config.withDefaults()
	l := &Listener{
		config:   config,
		router:   newRouter(),
		openedAt: time.Now(),
		halfOpen: halfOpen{maxTotal: config.MaxHalfOpen, maxPerSource: config.MaxHalfOpenPerAddr, bySource: subscriber.Tally{}},
		sweeper:  sweeper{woken: make(chan struct{}, 1)},
		stop:     make(chan struct{}),
	}
	if err := l.open(); err != nil {
		return nil, fmt.Errorf("rtc: %w", err)
	}
	l.workers.Go(l.runSweeper)
	return l, nil
}

func (l *Listener) open() (err error) {
	if err = l.config.validate(); err != nil {
		return err
	}
	// Peers check the fingerprint alone, so the certificate's expiry is moot.
	if l.certificate, err = selfsign.GenerateSelfSigned(); err != nil {
		return err
	}
	if l.fingerprint, err = fingerprintOf(l.certificate.Certificate[0]); err != nil {
		return err
	}
	addr, err := net.ResolveUDPAddr("udp", l.config.Addr)
	if err != nil {
		return fmt.Errorf("UDP address %q: %w", l.config.Addr, err)
	}
	conn, err := net.ListenUDP("udp", addr)
	if err != nil {
		return err
	}
	if l.socket, err = udp.Open(conn, l.router.handle); err != nil {
		return err
	}
	if l.candidates, err = candidates(l.socket.Addr(), l.config.PublicAddrs); err != nil {
		return errors.Join(err, l.socket.Close())
	}
	return nil
}

// Addr returns the address that the UDP port is bound to.
func (l *Listener) Addr() netip.AddrPort { return l.socket.Addr() }

// Answer accepts a client's SDP offer, without waiting for the network. The
// connection opens when the client has applied the answer and finished its
// handshake, or ends with [netio.ErrHandshake].
//
// client is where the offer came from, for [Config.MaxHalfOpenPerAddr]. The
// error wraps [ErrBadOffer] or [ErrBusy], or [netio.ErrClosed] after Close.
func (l *Listener) Answer(offerSDP string, client netip.Addr) (netio.Answer, netio.Conn, error) {
	o, err := parseOffer(offerSDP)
	if err != nil {
		return netio.Answer{}, nil, fmt.Errorf("%w: %w", ErrBadOffer, err)
	}
	s := newSession(l, o)
	answer, err := writeAnswer(o.mid, s.ice, l.fingerprint, l.candidates)
	if err == nil {
		err = l.admit(s, client)
	}
	if err != nil {
		return netio.Answer{}, nil, err
	}
	return netio.Answer{SDP: answer, ICEServers: l.config.ICEServers}, s, nil
}

func (l *Listener) admit(s *session, client netip.Addr) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return netio.ErrClosed
	}
	if err := l.halfOpen.acquire(client); err != nil {
		return err
	}
	l.router.add(s)
	l.socket.SetUrgent(true)
	l.workers.Go(func() {
		l.handshake(s)
		l.sweeper.wake()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.halfOpen.release(client)
		l.socket.SetUrgent(l.halfOpen.total > 0)
	})
	return nil
}

// Stats returns the counters as they are now.
func (l *Listener) Stats() Stats {
	stats := Stats{
		DatagramsSent:     l.socket.Sent.Datagrams.Load(),
		DatagramsReceived: l.socket.Received.Datagrams.Load(),
		BytesSent:         l.socket.Sent.Bytes.Load(),
		BytesReceived:     l.socket.Received.Bytes.Load(),
	}
	for _, s := range l.router.appendSessions(nil) {
		if s.IsOpen() {
			stats.Open++
		} else if s.Err() == nil {
			stats.HalfOpen++
		}
	}
	return stats
}

// Close closes every connection, tells the peers and releases the port.
func (l *Listener) Close() error {
	l.mu.Lock()
	wasClosed := l.closed
	l.closed = true
	l.mu.Unlock()
	if wasClosed {
		return nil
	}
	close(l.stop)
	for _, s := range l.router.appendSessions(nil) {
		s.Close()
	}
	l.workers.Wait()
	if sessions := l.router.appendSessions(nil); len(sessions) > 0 {
		time.Sleep(tickInterval) // See session.lingering.
		for _, s := range sessions {
			s.release()
		}
	}
	return l.socket.Close()
}
