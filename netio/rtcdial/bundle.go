package rtcdial

import (
	"net"
	"sync"
	"time"

	"github.com/pion/transport/v5"
)

// pion acknowledges every second message in a datagram of its own, where a
// browser's acknowledgement travels with its next message. A DTLS datagram may
// hold several records (RFC 6347, 4.1.1), so we join the two on their way out.
const (
	applicationData = 23
	// bareRecord is the size of a record that holds a plain acknowledgement and
	// has no room for a message: DTLS's header, AES-GCM's nonce and tag, SCTP's
	// header and the chunk.
	bareRecord = 13 + 8 + 16 + 12 + 16
	// longestBundle fits IPv6's least MTU.
	longestBundle = 1232
	// longestHold is well within the 200 ms that SCTP allows an acknowledgement.
	longestHold = 50 * time.Millisecond
)

// bundlingNet gives pion sockets that do so.
type bundlingNet struct{ transport.Net }

func (n bundlingNet) ListenUDP(network string, addr *net.UDPAddr) (transport.UDPConn, error) {
	socket, err := n.Net.ListenUDP(network, addr)
	if err != nil {
		return nil, err
	}
	b := &bundler{UDPConn: socket}
	b.timer = time.AfterFunc(longestHold, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.release()
	})
	return b, nil
}

type bundler struct {
	transport.UDPConn
	timer *time.Timer

	mu   sync.Mutex
	held []byte
	to   *net.UDPAddr
}

func (b *bundler) WriteTo(datagram []byte, addr net.Addr) (int, error) {
	to, _ := addr.(*net.UDPAddr)
	if to == nil || len(datagram) == 0 || datagram[0] != applicationData {
		return b.UDPConn.WriteTo(datagram, addr)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.held) > 0 && b.to.AddrPort() == to.AddrPort() && len(b.held)+len(datagram) <= longestBundle {
		b.held = append(b.held, datagram...)
		b.release()
		return len(datagram), nil
	}
	if b.release(); len(datagram) != bareRecord {
		return b.UDPConn.WriteTo(datagram, addr)
	}
	b.held, b.to = append(b.held, datagram...), to
	b.timer.Reset(longestHold)
	return len(datagram), nil
}

func (b *bundler) release() {
	if len(b.held) > 0 {
		_, _ = b.UDPConn.WriteTo(b.held, b.to) // It is as if lost on the way.
		b.held = b.held[:0]
		b.timer.Stop()
	}
}
