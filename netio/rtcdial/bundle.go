package rtcdial

import (
	"net"
	"sync"
	"time"

	"github.com/pion/transport/v5"
)

// pion acknowledges every second message in a datagram of its own, where a
// browser's acknowledgement travels inside its next message. The server resends
// nothing, so it needs few, and each includes all before it. So we keep back the
// newest, and now and then put it in front of a message: a DTLS datagram may
// hold several records (RFC 6347, 4.1.1).
const (
	applicationData = 23
	// plainAck is the size of a record with an acknowledgement that reports no
	// loss: DTLS's header, AES-GCM's nonce and tag, SCTP's header and the chunk.
	// It has no room for a message, nor for the reply to the server's heartbeat.
	plainAck = 13 + 8 + 16 + 12 + 16
	// longestBundle fits IPv6's least MTU.
	longestBundle = 1232
	// An acknowledgement looks for a message once it is ripe, and goes alone when
	// it is due. With pion's own wait of 200 ms, that is within the 500 that SCTP
	// allows (RFC 9260, 6.2).
	ripeAfter, dueAfter = 150 * time.Millisecond, 200 * time.Millisecond
)

// bundlingNet gives pion sockets that do so.
type bundlingNet struct{ transport.Net }

func (n bundlingNet) ListenUDP(network string, addr *net.UDPAddr) (transport.UDPConn, error) {
	socket, err := n.Net.ListenUDP(network, addr)
	if err != nil {
		return nil, err
	}
	return &bundler{UDPConn: socket}, nil
}

type bundler struct {
	transport.UDPConn

	mu    sync.Mutex
	due   *time.Timer // runs while something is held
	held  []byte
	to    *net.UDPAddr
	since time.Time
}

func (b *bundler) WriteTo(datagram []byte, addr net.Addr) (int, error) {
	to, _ := addr.(*net.UDPAddr)
	if to == nil || len(datagram) == 0 || datagram[0] != applicationData {
		return b.UDPConn.WriteTo(datagram, addr)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case len(datagram) == plainAck:
		if len(b.held) == 0 {
			b.since, b.due = time.Now(), time.AfterFunc(dueAfter, b.flush)
		}
		b.held, b.to = append(b.held[:0], datagram...), to
	case len(b.held) > 0 && time.Since(b.since) >= ripeAfter && plainAck+len(datagram) <= longestBundle:
		b.held, b.to = append(b.held, datagram...), to
		b.release()
	default:
		return b.UDPConn.WriteTo(datagram, addr)
	}
	return len(datagram), nil
}

func (b *bundler) Close() error {
	b.flush() // A farewell can be as long as an acknowledgement.
	return b.UDPConn.Close()
}

func (b *bundler) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.release()
}

func (b *bundler) release() {
	if len(b.held) > 0 {
		b.due.Stop()
		_, _ = b.UDPConn.WriteTo(b.held, b.to) // It is as if lost on the way.
		b.held = b.held[:0]
	}
}
