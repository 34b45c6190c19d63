//go:build unix && full

package chaos

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/test/testenv"
)

// A fault is over when strike returns, but for a frozen process, which may thaw during a later one.
type fault struct {
	name string
	// needsResume means that the manual allows the batch to need a resume after it.
	needsResume bool
	strike      func(*world, step)
}

// processFaults strike snakeq's own processes.
var processFaults = []fault{
	{"kill a worker", false, func(w *world, s step) {
		i := int(s.share * float64(len(w.workers)))
		w.workers[i].Kill()
		w.workers[i] = w.startWorker()
	}},
	{"stop a worker", false, func(w *world, s step) {
		i := int(s.share * float64(len(w.workers)))
		stopping := w.workers[i]
		stopping.Signal(syscall.SIGTERM)
		w.workers[i] = w.startWorker()
		stopping.Expect(0)
	}},
	{"freeze a worker", false, func(w *world, s step) { w.freeze(w.workers[int(s.share*float64(len(w.workers)))], s.lasts) }},
	{"kill the enqueuer", true, func(w *world, _ step) { w.enqueuer.Kill() }},
	{"freeze the enqueuer", false, func(w *world, s step) { w.freeze(w.enqueuer, s.lasts) }},
}

// readerFaults end a reader that drains into a file, and start the next.
var readerFaults = []fault{
	{"interrupt the reader", false, func(w *world, _ step) { w.replaceReader(syscall.SIGINT) }},
	{"kill the reader", false, func(w *world, _ step) { w.replaceReader(syscall.SIGKILL) }},
}

// deleteTask leaves a gap in a batch, unless the workers have emptied the queue.
var deleteTask = fault{"delete a task", true, func(w *world, s step) {
	inspector := asynq.NewInspectorFromRedisClient(w.client)
	if tasks, _ := inspector.ListPendingTasks("snakeq-grids-normal"); len(tasks) > 0 { // an error leaves none
		_ = inspector.DeleteTask("snakeq-grids-normal", tasks[int(s.share*float64(len(tasks)))].ID) // a worker may be quicker
	}
}}

// otherFiles adds a worker whose data root lacks the input. It has that of the neighbours, since --shared asks that of every worker.
var otherFiles = fault{"start a worker that has other files", false, func(w *world, _ step) {
	root, theirs := w.t.TempDir(), filepath.Base(w.theirs.Path)
	testenv.Check(w.t, os.Link(filepath.Join(filepath.Dir(w.data.Path), theirs), filepath.Join(root, theirs)))
	w.start("worker", "--data-root", root, "--concurrency", "1")
}}

// singleFaults strike one Redis, which has an append-only file.
var singleFaults = []fault{
	{"kill Redis", false, func(w *world, s step) {
		w.servers[0].Kill()
		time.Sleep(s.lasts)
		w.servers[0].Restart(w.t)
	}},
	freezeRedis,
	{"lose the last writes", true, func(w *world, s step) {
		w.rewriteLog(func(log []byte) []byte { return log[:int(s.share*float64(len(log)))] })
	}},
	{"tear a script", true, func(w *world, s step) {
		w.rewriteLog(func(log []byte) []byte { return tear(log, w.batchName(), s.share) })
	}},
}

// clusterFaults strike three masters, whose replicas lag by the delay of the link.
var clusterFaults = []fault{
	{"kill a master", true, func(w *world, s step) { w.cluster.Replace(w.target(s)) }},
	freezeRedis,
	{"move a slot", false, func(w *world, s step) {
		w.cluster.MoveSlot(w.key(s), func() { time.Sleep(s.lasts / 50) })
	}},
	{"move the batch's slot", false, func(w *world, s step) {
		w.cluster.MoveSlot(w.recordKey(), func() { time.Sleep(s.lasts / 50) })
	}},
}

var freezeRedis = fault{"freeze Redis", false, func(w *world, s step) {
	server := w.target(s)
	server.Signal(syscall.SIGSTOP)
	time.Sleep(s.lasts)
	server.Signal(syscall.SIGCONT)
	if w.onCluster {
		w.cluster.Settle()
	}
}}

// serverFaults strike either.
var serverFaults = []fault{
	{"drop replies", false, func(w *world, s step) {
		w.setLinks(testenv.Faults{Delay: w.delay, DropReplies: 0.05 + s.share/5})
		time.Sleep(s.lasts)
		w.setLinks(testenv.Faults{Delay: w.delay})
		if w.onCluster {
			w.cluster.Settle() // the replicas have lost their links too
		}
	}},
	{"drop every connection", false, func(w *world, _ step) {
		for _, server := range w.servers {
			server.Client.ClientKillByFilter(w.t.Context(), "type", "normal")
			server.Client.ClientKillByFilter(w.t.Context(), "type", "pubsub")
		}
	}},
	{"flush the scripts", false, func(w *world, s step) { w.target(s).Client.ScriptFlush(w.t.Context()) }},
	{"shrink the memory limit", true, func(w *world, s step) {
		server := w.target(s)
		used, _ := strconv.ParseFloat(server.Info(w.t, "used_memory"), 64)
		server.Client.ConfigSet(w.t.Context(), "maxmemory", fmt.Sprintf("%.0f", 1+used*(0.7+s.share)))
		time.Sleep(s.lasts)
		testenv.Check(w.t, server.Client.ConfigSet(w.t.Context(), "maxmemory", w.maxMemory).Err())
	}},
}

// batchName returns what the name of the job's batch begins with. label names its own, by the date.
func (w *world) batchName() string {
	if w.kind == labelled {
		return time.Now().UTC().Format("20060102-")
	}
	return batch
}

// key picks something that the batch depends on.
func (w *world) key(s step) string {
	keys := []string{w.recordKey(), "{snakeq-grids-normal}", "{snakeq-grids-high}", "{workers}", "snakeq:v4:unfinished"}
	if w.shared {
		keys = []string{w.recordKey(), "{snakeq-files-normal}", "{snakeq-files-high}", "{workers}", "snakeq:v4:unfinished"}
	}
	if w.kind == written {
		keys = []string{w.recordKey(), "{snakeq-folder-normal}", "{snakeq-folder-high}", "{workers}", "snakeq:v4:unfinished"}
	}
	return keys[int(s.share*float64(len(keys)))]
}

// target picks a master.
func (w *world) target(s step) *testenv.Redis {
	if w.onCluster {
		return w.cluster.MasterOf(w.key(s))
	}
	return w.servers[0]
}

func (w *world) freeze(p *testenv.Process, lasts time.Duration) {
	if p.Process.Signal(syscall.SIGSTOP) != nil {
		return // it has ended
	}
	w.frozen.Go(func() {
		time.Sleep(lasts)
		_ = p.Process.Signal(syscall.SIGCONT) // a later fault may have killed it
	})
}

// rewriteLog kills Redis, and starts it from a changed append-only file.
func (w *world) rewriteLog(change func([]byte) []byte) {
	server := w.servers[0]
	server.Kill()
	logs := testenv.Must(filepath.Glob(filepath.Join(server.Dir, "appendonlydir", "*.incr.aof")))
	if len(logs) != 1 {
		testenv.Lack(w.t, "this Redis does not keep its append-only file as version 7 does")
	}
	testenv.Check(w.t, os.WriteFile(logs[0], change(testenv.Must(os.ReadFile(logs[0]))), 0o600))
	server.Restart(w.t)
}

var commandStart = regexp.MustCompile(`\*\d+\r\n\$\d+\r\n([A-Za-z]+)\r\n`)

// tear ends a log inside one of its scripts, so that the first part of that is replayed.
// Redis 7.0.15 can do so by itself, on the second restart after a torn write.
func tear(log []byte, name string, share float64) []byte {
	var cuts []int
	written := -1 // commands of the current transaction, or -1 outside one
	for _, m := range commandStart.FindAllSubmatchIndex(log, -1) {
		switch command := string(bytes.ToUpper(log[m[2]:m[3]])); {
		case command == "MULTI":
			written = 0
		case command == "EXEC":
			written = -1
		case written >= 0:
			// Workers' heartbeats would be most of the choices.
			if written > 0 && bytes.Contains(log[m[0]:min(m[0]+120, len(log))], []byte(name)) {
				cuts = append(cuts, m[0])
			}
			written++
		}
	}
	if len(cuts) == 0 {
		return log
	}
	return append(log[:cuts[int(share*float64(len(cuts)))]], "*1\r\n$4\r\nEXEC\r\n"...)
}
