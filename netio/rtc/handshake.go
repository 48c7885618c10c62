package rtc

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/pion/dtls/v4"
	"github.com/pion/dtls/v4/pkg/crypto/ciphersuite"
	"github.com/pion/dtls/v4/pkg/protocol"
	"github.com/pion/logging"

	"github.com/sightline-engine/sightline/netio"
	"github.com/sightline-engine/sightline/netio/internal/udp"
)

// firstRetransmission is shorter than DTLS's usual second, as in browsers, so
// that a lost datagram does not hold up a join for long. It doubles each time.
const firstRetransmission = 250 * time.Millisecond

// handshakeBudget limits a client that has not yet proved its address. A real
// handshake takes under 3 kB each way.
type handshakeBudget struct{ received, sent int }

const (
	maxHandshakeBytes = 64 << 10
	// openingCredit pays for our first flight and its timed repeats.
	openingCredit = 4 << 10
)

// earn counts a datagram from the client, and reports whether it is within
// what pion may be made to buffer.
func (b *handshakeBudget) earn(size int) bool {
	b.received += size
	return b.received <= maxHandshakeBytes
}

// spend reports whether a datagram may be sent. The factor is that of QUIC
// (RFC 9000, section 8), against amplifying traffic to a forged address.
func (b *handshakeBudget) spend(size int) bool {
	if b.sent+size > openingCredit+3*b.received {
		return false
	}
	b.sent += size
	return true
}

// handshake drives a session until it opens or ends.
func (l *Listener) handshake(s *session) {
	deadline := time.NewTimer(l.config.HandshakeTimeout)
	defer deadline.Stop()
	var retransmission <-chan struct{}
	for !s.IsOpen() {
		select {
		case <-s.Done():
			return
		case <-deadline.C:
			s.End(fmt.Errorf("%w within %v: %s", netio.ErrHandshake, l.config.HandshakeTimeout, l.diagnose(s)))
		case <-s.arrived:
		case <-retransmission:
		}
		retransmission = s.advanceHandshake(l.certificate)
	}
}

// advanceHandshake handles what has arrived, and returns the channel on which
// DTLS announces output of its own accord.
func (s *session) advanceHandshake(certificate tls.Certificate) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrivals.Drain(func(a arrival, datagram []byte) {
		if !s.sctp.Established() && !s.budget.earn(len(datagram)) {
			s.fail(fmt.Errorf("the client's handshake is longer than %d bytes", maxHandshakeBytes))
		}
		if !a.check && s.dtls == nil && s.Err() == nil {
			if err := s.startDTLS(a.from, certificate); err != nil {
				s.fail(err)
			}
		}
		s.handleArrival(a, datagram, time.Now())
	})
	if s.dtls == nil {
		return nil
	}
	s.handleEvents()
	s.socket.Flush() // The last step of the handshake must leave before any message.
	if s.sctp.Established() {
		s.Open()
	}
	return s.dtls.EventReady()
}

func (s *session) startDTLS(path udp.Path, certificate tls.Certificate) error {
	conn, err := dtls.DetachedServer(net.UDPAddrFromAddrPort(path.Remote),
		dtls.WithCertificates(certificate),
		dtls.WithClientAuth(dtls.RequireAnyClientCert),
		dtls.WithVerifyPeerCertificate(s.offer.checkCertificate),
		// The version and suite that RFC 8827 requires of every peer. In
		// DTLS 1.3 pion also hands each write to another goroutine.
		dtls.WithMaxVersion(protocol.Version1_2),
		dtls.WithCipherSuites(ciphersuite.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
		// No media is sent, but peers insist on agreeing a profile for it.
		dtls.WithSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM, dtls.SRTP_AES128_CM_HMAC_SHA1_80),
		// Each session has cost its client an HTTP request, so DTLS's cookie
		// would only add a round trip.
		dtls.WithInsecureSkipVerifyHello(true),
		dtls.WithFlightInterval(firstRetransmission),
		dtls.WithLoggerFactory(&logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}),
	)
	if err != nil {
		return err
	}
	s.paths.moveTo(path)
	s.dtls = conn
	return conn.Start(context.Background())
}

// diagnose says how far a handshake got.
func (l *Listener) diagnose(s *session) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.reached:
		return fmt.Sprintf("no UDP from the client arrived at %v; check the firewall, and the public address if the server is behind NAT", l.candidates)
	case s.dtls == nil:
		return "UDP from the client arrived, but it did not start DTLS; our replies may not be reaching it"
	}
	return "the client started its handshake and did not finish"
}
