//go:build !linux

package udp

import (
	"errors"
	"net"
	"sync"
	"time"
)

// Socket is safe for concurrent use.
type Socket struct {
	common
	conn   *net.UDPConn
	reader sync.WaitGroup
}

func (s *Socket) start(conn *net.UDPConn) error {
	s.conn = conn
	s.reader.Go(s.read)
	return nil
}

func (s *Socket) read() {
	buffer := make([]byte, maxDatagramSize)
	for {
		n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Other errors concern one datagram, such as one that is too long.
		if err == nil {
			s.Received.add(1, n)
			s.handler(Path{Remote: unmap(from)}, buffer[:n])
		}
	}
}

// Poll has nothing to do: datagrams are handled as they arrive.
func (s *Socket) Poll(time.Time) {}

// SetUrgent has nothing to do: datagrams are handled as they arrive.
func (s *Socket) SetUrgent(bool) {}

// Send transmits a datagram, or drops it if the system refuses.
func (s *Socket) Send(to Path, datagram []byte) {
	if n, err := s.conn.WriteToUDPAddrPort(datagram, to.Remote); err == nil {
		s.Sent.add(1, n)
	}
}

// Flush has nothing to do: Send transmits at once.
func (s *Socket) Flush() {}

// Close releases the port.
func (s *Socket) Close() error {
	defer s.reader.Wait()
	return s.conn.Close()
}
