package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	workersKey = prefix + "{workers}"
	sweeperKey = workersKey + ":sweeper"

	// WorkerBeat is how often a worker announces itself. It counts as dead after workerLife.
	WorkerBeat = time.Second
	workerLife = 4 * WorkerBeat
)

// A Worker is what a worker process tells of itself. asynq's own list of servers
// is slower to notice a death, and lists a task only seconds after it began.
type Worker struct {
	ID          string    `json:"id"`
	Host        string    `json:"host"`
	PID         int       `json:"pid"`
	Concurrency int       `json:"concurrency"`
	Started     time.Time `json:"started"`
	Grids       int       `json:"grids"`
	Tasks       []string  `json:"tasks"` // the IDs of those that it is working on
}

// KEYS: workers, sweeper. ARGV: the worker's ID, its JSON, workerLife.
// Returns 1 to the one worker that is to sweep, which also prunes the dead.
// The first delete lets the script write to a full Redis.
var announceScript = redis.NewScript(luaNow + `
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], now() .. ' ' .. ARGV[2])
if (redis.call('GET', KEYS[2]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[3])
local all, oldest = redis.call('HGETALL', KEYS[1]), now() - ARGV[3]
for i = 1, #all, 2 do
	if tonumber(string.match(all[i + 1], '^%d+')) < oldest then redis.call('HDEL', KEYS[1], all[i]) end
end
return 1`)

// Announce tells that a worker is alive, and reports whether it is the one to sweep for stalls.
func (s *Store) Announce(ctx context.Context, w Worker) (bool, error) {
	data, err := json.Marshal(w)
	if err != nil {
		return false, err
	}
	return announceScript.Run(ctx, s.rdb, []string{workersKey, sweeperKey}, w.ID, data, workerLife.Milliseconds()).Bool()
}

// KEYS: workers, sweeper. ARGV: the worker's ID. Returns 1.
var leaveScript = redis.NewScript(`
redis.call('HDEL', KEYS[1], ARGV[1])
if redis.call('GET', KEYS[2]) == ARGV[1] then redis.call('DEL', KEYS[2]) end
return 1`)

// Leave takes a worker off the list.
func (s *Store) Leave(ctx context.Context, id string) error {
	return leaveScript.Run(ctx, s.rdb, []string{workersKey, sweeperKey}, id).Err()
}

// Workers lists the live workers, oldest first.
func (s *Store) Workers(ctx context.Context) ([]Worker, error) {
	pipe := s.rdb.Pipeline()
	entries, now := pipe.HVals(ctx, workersKey), pipe.Time(ctx)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	var workers []Worker
	for _, entry := range entries.Val() {
		var w Worker
		beat, data, _ := strings.Cut(entry, " ")
		if now.Val().Sub(time.UnixMilli(number(beat))) < workerLife && json.Unmarshal([]byte(data), &w) == nil {
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}
