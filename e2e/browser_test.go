//go:build unix

package e2e

import (
	"context"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/snakeq/snakeq/internal/testenv"
)

func TestInABrowser(t *testing.T) {
	chromium := testenv.Need(t, "chromium", "chromium-browser", "google-chrome")
	s, _, d := queued(t)
	s.run(0, "enqueue", "--batch", "unwanted", "--priority", "low", d.Path)
	const markup = `<img src=x onerror="document.title='hacked'">`
	s.run(1, "enqueue", "--batch", "named", s.write(markup+".jsonl", `{"id":"<b>bold</b>","grid":`+shaft+"}\n[[0,\"<i>\"],[0,0]]"))
	_, url := s.serve("dashboard")

	ctx, cancel := context.WithTimeout(context.Background(), testenv.Deadline)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(testenv.Deadline),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	do := func(actions ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		testenv.Check(t, chromedp.Do(ctx, actions...))
	}
	eval := func(script string) string {
		t.Helper()
		result, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
		testenv.Check(t, err)
		return result
	}

	t.Log("open a task in asynqmon")
	do(chromedp.Navigate(url+"/asynq/queues/snakeq-normal?status=pending"),
		chromedp.Click(`//tr[contains(., "batch b, chunk 0, 2,000 grids")]/td[contains(., "snakeq:chunk")]`),
		chromedp.WaitVisible(`//*[contains(text(), "Task Info")]`),
		chromedp.WaitVisible(`//code[contains(., "batch b, chunk 0, 2,000 grids")]`))
	contains(t, eval("location.pathname"), "/tasks/b:")

	t.Log("cancel a batch")
	do(chromedp.Navigate(url+"/batches/unwanted"), chromedp.Click(chromedp.CSS("#cancel")), chromedp.WaitVisible(chromedp.CSS("#state.cancelled")))
	if got := s.status("unwanted"); got.State != "cancelled" {
		t.Errorf("status is %+v", got)
	}

	t.Log("watch a batch finish, without a reload")
	do(chromedp.Navigate(url+"/batches/b"), chromedp.WaitVisible(chromedp.CSS("#state.running")))
	eval("window.samePage = true")
	contains(t, eval("document.body.innerText"), "no worker is alive")
	s.worker()
	do(chromedp.WaitVisible(chromedp.CSS("#state.done")))
	contains(t, eval("window.samePage + document.body.innerText"), "true", "20,000 of 20,000", d.Hashes[0].String()[:12])

	t.Log("draw a pasted grid")
	do(chromedp.Navigate(url+"/"), chromedp.SendKeys(chromedp.CSS("#q"), shaft), chromedp.Click(chromedp.CSS(".box button")),
		chromedp.WaitVisible(chromedp.CSS("#drawing svg")))
	contains(t, eval("document.body.innerText"), "VDDDHDR", shaftHash)
	contains(t, eval(`document.querySelector("#drawing polyline").getAttribute("points")`), "0,0 0,0 0,3 0,3 0,4 2,4")

	t.Log("see markup as text")
	s.until("named", "is done", func(got status) bool { return got.State == "done" })
	do(chromedp.Navigate(url+"/batches/named"), chromedp.WaitVisible(chromedp.CSS("#invalid")))
	contains(t, eval("document.body.innerText"), markup+".jsonl", "<b>bold</b>", `holds "<i>"`)
	if got := eval(`document.querySelectorAll("main img, main b, main i").length + document.title`); got != "0named · snakeq" {
		t.Errorf("the markup took effect: %s", got)
	}
}
