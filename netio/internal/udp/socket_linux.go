package udp

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

const (
	batchSize = 64
	// maxBatchesPerDrain bounds what a flood can add to one tick.
	maxBatchesPerDrain = 16
	// pollInterval is how stale a drain may be before Poll makes another.
	pollInterval = time.Millisecond
	// urgentPause is what each step of a handshake may wait.
	urgentPause = 4 * time.Millisecond
	// datagramCost is about what a small datagram takes of the socket's buffer.
	datagramCost = 832
	// maxPause is longer than most games' tick, so that their polls keep the
	// pump asleep.
	maxPause = 60 * time.Millisecond
)

// Socket is safe for concurrent use.
type Socket struct {
	common
	conn    *unpolled
	batched *ipv4.PacketConn // its batch calls serve both address families
	outbox  outbox

	epoch     time.Time
	lastDrain atomic.Int64 // since epoch
	urgent    atomic.Bool
	drainMu   sync.Mutex
	incoming  []ipv4.Message
	// backlogTarget is how many datagrams may gather between drains.
	backlogTarget int

	pause     *time.Timer // holds the pump back
	stop      chan struct{}
	stopEvent int // an eventfd, for a pump that is blocked in the kernel
	pump      sync.WaitGroup
}

func (s *Socket) start(conn *net.UDPConn) (err error) {
	if s.conn, err = unpoll(conn); err != nil {
		return err
	}
	if s.stopEvent, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return errors.Join(err, s.conn.file.Close())
	}
	s.backlogTarget = min(max(s.conn.bufferSize/datagramCost/4, 1), batchSize*maxBatchesPerDrain/2)
	s.batched = ipv4.NewPacketConn(s.conn)
	s.incoming = make([]ipv4.Message, batchSize)
	for i := range s.incoming {
		s.incoming[i] = ipv4.Message{Buffers: [][]byte{make([]byte, maxDatagramSize)}, OOB: make([]byte, controlSize)}
	}
	s.epoch, s.pause, s.stop = time.Now(), time.NewTimer(0), make(chan struct{})
	s.pump.Go(s.runPump)
	return nil
}

// runPump drains the socket when no tick has done so in time.
func (s *Socket) runPump() {
	for {
		select {
		case <-s.stop:
			return
		case <-s.pause.C:
		}
		s.conn.await(s.stopEvent)
		s.drainMu.Lock()
		s.drain()
		s.drainMu.Unlock()
	}
}

// Poll hands the waiting datagrams to the handler, on the caller's goroutine,
// unless that has just been done or is under way.
func (s *Socket) Poll(now time.Time) {
	if now.Sub(s.epoch)-time.Duration(s.lastDrain.Load()) >= pollInterval && s.drainMu.TryLock() {
		defer s.drainMu.Unlock()
		s.drain()
	}
}

// SetUrgent says whether anything waits for datagrams without calling Poll.
// While it does, they are handled within a few milliseconds.
func (s *Socket) SetUrgent(urgent bool) {
	if !s.urgent.Swap(urgent) && urgent {
		s.pause.Reset(0)
	}
}

func (s *Socket) drain() {
	count, emptied := 0, false
	for range maxBatchesPerDrain {
		n := s.readBatch()
		count += n
		if emptied = n < batchSize; emptied {
			break
		}
	}
	now := time.Since(s.epoch)
	elapsed := now - time.Duration(s.lastDrain.Swap(int64(now)))

	// The pause follows the rate of arrival. Silence says nothing of the
	// rate to come, so no more than maxPause of it counts.
	pause := min(maxPause, min(elapsed, maxPause)*time.Duration(s.backlogTarget)/time.Duration(max(count, 1)))
	if !emptied {
		pause = 0
	}
	s.pause.Reset(pause)
	// Checked after the reset, which may have overwritten that of SetUrgent.
	if s.urgent.Load() && pause > urgentPause {
		s.pause.Reset(urgentPause)
	}
}

func (s *Socket) readBatch() int {
	n, err := s.batched.ReadBatch(s.incoming, unix.MSG_DONTWAIT)
	if err != nil {
		return 0 // Nothing is waiting, or the socket is closed.
	}
	bytes := 0
	for i := range n {
		m := &s.incoming[i]
		bytes += m.N
		s.handler(Path{addrPort(m.Addr), parseLocalAddress(m.OOB[:m.NN])}, m.Buffers[0][:m.N])
	}
	s.Received.add(n, bytes)
	return n
}

// Close transmits what is queued and releases the port. Call it once.
func (s *Socket) Close() error {
	s.Flush()
	close(s.stop)
	_, err := unix.Write(s.stopEvent, []byte{1, 0, 0, 0, 0, 0, 0, 1}) // any count but zero
	s.pump.Wait()
	return errors.Join(err, unix.Close(s.stopEvent), s.conn.file.Close())
}
