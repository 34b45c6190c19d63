package ledger

import (
	"maps"
	"reflect"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// Params are given when a batch is created. Those that a batch has no use for are zero.
type Params struct {
	Kind           task.Kind // the ledger only stores it
	Priority       string
	Paths, NoCache bool
	Input          string        // the options that the grids were read with
	TTL            time.Duration // 0 for ever
	// Window is how many tasks may be sent at a time. The sweeper keeps it up to date.
	Window int
	// Attended means that its enqueuer works on it, and seals it only once every task is closed. Other workers then fail no task.
	Attended  bool
	Submitter string

	// These say how grids are cut into tasks.
	ChunkBytes, ChunkGrids int

	// These say how files are cut into tasks, and their rows into pages.
	ShardBytes int64
	KeepWhole  bool // no file is cut
	PageBytes  int
	HasTimes   bool // the files' stamps have modification times

	Bytes    int64  // of all its files
	Unlisted int    // files that the enqueuer skipped
	DataRoot string // the enqueuer's, if it has told

	Files  int
	Output Output
	// Before counts the files that were done before, and so have no task. It is only for Create: a Batch's counters include it.
	Before *record.Counts
}

// An Output is the folder that a batch's workers write to.
type Output struct {
	Path string // under the output root
	Dir  string // where the enqueuer has it
	ID   string // in its mark
}

func (p Params) fields() redisconn.Args {
	fields := redisconn.Args{
		"version": format, "kind": string(p.Kind), "priority": p.Priority, "paths": p.Paths, "no_cache": p.NoCache, "input": p.Input,
		"attended": p.Attended, "submitter": p.Submitter,
		"ttl": p.TTL.Milliseconds(), "window": p.Window, "chunk_bytes": p.ChunkBytes, "chunk_grids": p.ChunkGrids,
		"shard_bytes": p.ShardBytes, "keep_whole": p.KeepWhole, "page_bytes": p.PageBytes, "times": p.HasTimes,
		"bytes": p.Bytes, "unlisted": p.Unlisted, "data_root": p.DataRoot,
		"files": p.Files, "output": p.Output.Path, "output_dir": p.Output.Dir, "output_id": p.Output.ID,
	}
	if p.Before != nil {
		before := countersOf(p.Before)
		before["total"], before["bytes_done"] = p.Before.Grids, int(p.Before.Bytes)
		fields["before"] = before.String()
	}
	maps.DeleteFunc(fields, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })
	return fields
}

func parseParams(meta map[string]string) Params {
	return Params{
		Kind: task.Kind(meta["kind"]), Priority: meta["priority"], Input: meta["input"],
		Paths: meta["paths"] == "1", NoCache: meta["no_cache"] == "1", Attended: meta["attended"] == "1", Submitter: meta["submitter"],
		TTL: time.Duration(redisconn.Number(meta["ttl"])) * time.Millisecond, Window: number(meta["window"]),
		ChunkBytes: number(meta["chunk_bytes"]), ChunkGrids: number(meta["chunk_grids"]),
		ShardBytes: redisconn.Number(meta["shard_bytes"]), KeepWhole: meta["keep_whole"] == "1",
		PageBytes: number(meta["page_bytes"]), HasTimes: meta["times"] == "1",
		Bytes: redisconn.Number(meta["bytes"]), Unlisted: number(meta["unlisted"]), DataRoot: meta["data_root"],
		Files: number(meta["files"]), Output: Output{Path: meta["output"], Dir: meta["output_dir"], ID: meta["output_id"]},
	}
}
