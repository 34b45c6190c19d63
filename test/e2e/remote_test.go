//go:build unix && full

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

const bucket = "s3://" + testenv.Bucket

// uploadAll stores the files under a folder of the shell's, by the same paths.
func (s shell) uploadAll(s3 *testenv.S3, dir string) {
	testenv.Check(s.t, fs.WalkDir(os.DirFS(s.dir), dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			s3.Upload(s.t, path, filepath.Join(s.dir, path))
		}
		return err
	}))
}

// givesDiskRows checks that paths under a root give the rows that they do in the shell's
// folder: in one process, by value, by its own choice, and shared.
func (s shell) givesDiskRows(root string, paths ...string) {
	s.t.Helper()
	const status = 1 // some samples are invalid
	want := cachedField.ReplaceAllString(s.at("").run(status, append([]string{"run"}, paths...)...).Out.String(), "")
	var urls []string
	for _, path := range paths {
		urls = append(urls, root+"/"+path)
	}
	for _, flags := range []string{"--redis= --split 3MB", "--shared=false", "--split 256KB", "--shared --split 3MB --data-root " + root} {
		p := s.run(status, append(strings.Fields("run "+flags), urls...)...)
		got := strings.ReplaceAll(cachedField.ReplaceAllString(p.Out.String(), ""), `"source":"`+root+"/", `"source":"`)
		if got != want {
			s.t.Errorf("%s gave %d rows, which are not the %d from disk\n%.1000s", flags, strings.Count(got, "\n"), strings.Count(want, "\n"), p.Err.String())
		}
	}
}

// withSamples gives the shell the folders "samples" and "reported", with every format, and large.jsonl of 20 MB.
func withSamples(t *testing.T) (shell, *testenv.Dataset) {
	s, _ := withRedis(t)
	d := testenv.NewDataset(t, "large.jsonl", 1000, 100, 1)
	s.dir = filepath.Dir(d.Path)
	testenv.Check(t, os.CopyFS(filepath.Join(s.dir, "samples"), os.DirFS("../../internal/input/testdata/inputs")))
	testenv.Check(t, os.CopyFS(filepath.Join(s.dir, "reported"), os.DirFS("../../internal/input/testdata/reported")))
	return s, d
}

func TestS3GivesTheRowsOfADisk(t *testing.T) {
	s, d := withSamples(t)
	s3 := testenv.StartS3(t)
	// A walk has many/7/ before many/7.json, and S3 has it after.
	for i := range 550 {
		testenv.Check(t, os.MkdirAll(fmt.Sprint(s.dir, "/many/", i), 0o700))
		s.write(fmt.Sprintf("many/%d/a b+ü%%.json", i), shaft)
		s.write(fmt.Sprintf("many/%d.json", i), fmt.Sprintf(`{"id":%d,"grid":%s}`, i, shaft))
	}
	s.write("many/README.md", "no grids")
	s.write("many/.hidden.json", shaft)
	s.uploadAll(s3, ".")
	s3.Put(t, "many/empty/", nil)
	s3.Put(t, "many-more.json", []byte(shaft))

	s = s.with(testenv.S3Env(s3.Addr)...)
	d.Verify(t, stdout(s.run(0, "run", bucket+"/large.jsonl")))
	s.givesDiskRows(bucket, "many", "large.jsonl", "samples/", "reported")
	s.fails(0, "get "+bucket+"/many", "1,100 grids", "2 files")
	contains(t, s.run(0, "show", bucket+"/many/7.json").Out.String(), "7 moves")

	flaky := testenv.StartFlaky(t, s3.Addr, 0.2)
	s.with(testenv.S3Env(flaky.Addr)...).quick().givesDiskRows(bucket, "large.jsonl", "samples")
	if flaky.Failed.Load() == 0 || flaky.Cut.Load() == 0 {
		t.Errorf("the proxy failed %d replies and cut %d", flaky.Failed.Load(), flaky.Cut.Load())
	}
}

func TestTheWebGivesTheRowsOfADisk(t *testing.T) {
	s, _ := withSamples(t)
	paths := []string{"large.jsonl", "reported/lists.parquet", "reported/pictures.parquet"}
	for _, e := range testenv.Must(os.ReadDir(s.dir + "/samples")) {
		paths = append(paths, "samples/"+e.Name())
	}
	for _, directives := range []string{"", "etag off;", "max_ranges 0;", "ssi on; ssi_types *;"} { // the last gives no length
		addr := testenv.StartNginx(t, s.dir, directives)
		s.givesDiskRows("http://"+addr, paths...)
		flaky := testenv.StartFlaky(t, addr, 0.3)
		s.quick().givesDiskRows("http://"+flaky.Addr, paths...)
		if flaky.Failed.Load() == 0 || flaky.Cut.Load() == 0 {
			t.Errorf("the proxy failed %d replies and cut %d", flaky.Failed.Load(), flaky.Cut.Load())
		}
	}
}

func TestAnObjectThatIsReplacedFailsTheBatchByName(t *testing.T) {
	for _, server := range []string{"s3", "nginx"} {
		t.Run(server, func(t *testing.T) {
			s, r, d := sharing(t, 60_000)
			original := testenv.Must(os.ReadFile(d.Path))
			// Only the ETag tells this one from the original.
			other := append([]byte(nil), original...)
			copy(other[3<<20:7<<20], testenv.Must(os.ReadFile(testenv.NewDataset(t, "g.jsonl", 60_000, 8, 2).Path))[3<<20:])
			var root string
			var store func(data []byte, day int64)
			if server == "s3" {
				s3 := testenv.StartS3(t)
				s, root = s.with(testenv.S3Env(s3.Addr)...), bucket
				store = func(data []byte, _ int64) { s3.Put(t, "g.jsonl", data) }
			} else {
				root = "http://" + testenv.StartNginx(t, s.dir, "")
				store = func(data []byte, day int64) {
					next := filepath.Join(s.dir, s.write("next", string(data)))
					testenv.Check(t, os.Chtimes(next, time.Time{}, time.Unix(day*86400, 0)))
					testenv.Check(t, os.Rename(next, d.Path))
				}
			}
			s = s.quick().with("SNAKEQ_DATA_ROOT=" + root)
			store(original, 1)
			s.share(root + "/g.jsonl")
			_, proxy := heldWorker(s, r)
			store(other, 2)
			proxy.Set(testenv.Faults{})
			for i, row := range rows(t, s.fails(3, "results --wait b", "failed", "g.jsonl", "no longer has the version")) {
				if row.Index != i || !d.IsRight(row) {
					t.Fatalf("row %d is %+v", i, row)
				}
			}
			s.fails(2, "enqueue --shared --batch b "+root+"/g.jsonl", "differs")
			untilNoSharedTaskRuns(t, r)
			store(original, 1)
			s.run(0, "retry", "b")
			s.finish("b", d)
		})
	}
}

func TestS3RefusalsAreErrorsAndNeverRows(t *testing.T) {
	s, _ := withRedis(t)
	s3 := testenv.StartS3(t)
	s3.Put(t, "p/g.json", []byte(shaft))
	s = s.quick().with(testenv.S3Env(s3.Addr)...)
	wrong, none := s.with("AWS_SECRET_ACCESS_KEY=hunter2"), s.with("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	for _, p := range []*testenv.Process{
		s.fails(2, "run "+bucket+"/p/missing.json", "p/missing.json", "404"),
		s.fails(2, "run "+bucket+"/nothing/", "no object has this prefix"),
		s.fails(2, "run s3://no-such-bucket/p/", "NoSuchBucket"),
		s.fails(2, "enqueue --shared "+bucket+"/p", "outside the data root", "give a prefix or a folder"),
		s.fails(2, "enqueue --shared --data-root "+bucket+"/q "+bucket+"/p", "outside the data root"),
		wrong.fails(3, "run "+bucket+"/p/g.json", "403", "SignatureDoesNotMatch", "the keys in AWS_ACCESS_KEY_ID"),
		none.fails(3, "enqueue "+bucket+"/p", "403", "no keys"),
		s.with("AWS_SECRET_ACCESS_KEY=").fails(2, "worker --data-root "+bucket, "or neither"),
		s.with("AWS_ENDPOINT_URL=http://me:hunter2@"+s3.Addr).fails(2, "run "+bucket, "AWS_ENDPOINT_URL"),
	} {
		lacks(t, p.Out.String(), "source")
		lacks(t, p.Err.String(), "hunter2", testenv.AccessKey, testenv.SecretKey)
	}

	s.run(0, "enqueue", "--shared", "--batch", "b", "--data-root", bucket+"/p", bucket+"/p")
	for cause, w := range map[string]func() *testenv.Process{
		"403":           func() *testenv.Process { return wrong.worker("--data-root", bucket+"/p") },
		"404":           func() *testenv.Process { return s.worker("--data-root", bucket+"/q") },
		"kind of store": func() *testenv.Process { return s.worker("--data-root", ".") },
	} {
		worker := w()
		lacks(t, s.fails(3, "results --wait b", "failed", "g.json", cause).Out.String(), "invalid")
		worker.Signal(syscall.SIGTERM)
		worker.Expect(0)
		s.run(0, "retry", "b")
	}
	s.worker("--data-root", bucket+"/p/")
	contains(t, s.run(0, "results", "--wait", "b").Out.String(), `"source":"s3://grids/p/g.json"`, shaftHash)
}

func TestWhereS3KeysComeFrom(t *testing.T) {
	s := newShell(t)
	s3 := testenv.StartS3(t)
	s3.Put(t, "g.json", []byte(shaft))
	var asked atomic.Int64
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		if !strings.HasSuffix(r.URL.Path, "/role") {
			fmt.Fprint(w, "role")
			return
		}
		fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":%q,"Expiration":"2999-01-01T00:00:00Z"}`, testenv.AccessKey, testenv.SecretKey)
	}))
	defer metadata.Close()
	const run = "run " + bucket + "/g.json"
	s = s.with("HOME="+s.dir, "AWS_EC2_METADATA_SERVICE_ENDPOINT="+metadata.URL)
	named := s.with("AWS_ENDPOINT_URL=http://" + s3.Addr)

	named.fails(3, run, "no keys", "--instance-role")
	s3.OpenToAll(t, "open/")
	s3.Put(t, "open/g.json", []byte(shaft))
	named.fails(0, "run "+bucket+"/open/g.json")
	if asked.Load() > 0 {
		t.Error("the metadata service was asked without the setting")
	}
	named.fails(0, run+" --instance-role")
	named.with("AWS_PROFILE=default").fails(2, run+" --instance-role", `AWS_PROFILE names "default"`)

	testenv.Check(t, os.Mkdir(s.dir+"/.aws", 0o700))
	s.write(".aws/config", "[profile lab]\nendpoint_url = http://"+s3.Addr+"\ns3 =\n  max_queue_size = 9\n[profile far]\nregion = eu-north-1\n[profile chain]\nrole_arn = a\n")
	keys := "aws_access_key_id = " + testenv.AccessKey + "\naws_secret_access_key = " + testenv.SecretKey + "\n"
	s.write(".aws/credentials", "[default]\n"+keys+"[lab]\n"+keys+"[far]\n"+keys)
	named.fails(0, run)
	named.with("AWS_PROFILE=far").fails(0, run) // the server names the right region
	named.with("AWS_PROFILE=chain").fails(2, run, "assumes its role", "--instance-role")
	named.with("AWS_PROFILE=typo").fails(2, run, `"typo"`)
	s.with("AWS_PROFILE=lab").fails(0, run)
	s.write(".aws/credentials", "[default]\naws_secret_access_key = hunter2\n")
	lacks(t, named.fails(2, run, "partial credentials").Err.String(), "hunter2")
}

func TestPasswordsAndSignaturesOfURLsGoNowhere(t *testing.T) {
	s, r, d := sharing(t, 20_000, "--appendonly", "yes", "--appendfsync", "always")
	s.write("users", "me:{PLAIN}hunter2\n")
	addr := testenv.StartNginx(t, s.dir, `auth_basic grids; auth_basic_user_file `+s.dir+`/users; if ($arg_sig != hunter2) { return 403; }`)
	root, url := "http://me:hunter2@"+addr+"?sig=hunter2", "http://me:hunter2@"+addr+"/g.jsonl?sig=hunter2"
	s = s.quick().with("SNAKEQ_DATA_ROOT=" + root)

	stuck := s.start("enqueue", "--backlog", "1B", "--shared", "--data-root="+root, "--split", "1MB", url)
	says(t, stuck, "no worker")
	stuck.Signal(syscall.SIGINT)
	contains(t, stuck.Expect(130).Err.String(), "http://USER:PASSWORD@"+addr+"/g.jsonl?QUERY", "--data-root=http://USER:PASSWORD@"+addr+"/?QUERY")
	w := s.worker("--log-level", "debug")
	shared := s.run(0, "enqueue", "--shared", "--batch", "b", "--split", "1MB", url)
	s.finish("b", d)
	for _, p := range []*testenv.Process{
		stuck, w, shared, s.run(0, "results", "b"), s.run(0, "run", url), s.fails(2, "show --index 99999 "+url),
		s.fails(3, "run "+url+"x", "403"), s.fails(3, "run "+strings.Replace(url, "me:", "you:", 1), "401"),
	} {
		lacks(t, p.Out.String()+p.Err.String(), "hunter2")
	}
	stored := testenv.Must(os.ReadFile(testenv.Must(filepath.Glob(r.Dir + "/appendonlydir/*.incr.aof"))[0]))
	contains(t, string(stored), "http://"+addr+"/g.jsonl")
	lacks(t, string(stored), "hunter2")
}
