package dashboard

import (
	"net/http"
	"strconv"
)

const itemsAPage = 50

// A pager is the place in a long list, with its links. A link that leads nowhere is empty.
type pager struct {
	Page, Pages                 int
	First, Previous, Next, Last string
}

// newPager reads the page's number from a parameter. Its links keep the other parameters, and lead to an anchor.
func newPager(r *http.Request, param, anchor string, items int) pager {
	p := pager{Pages: max(1, (items+itemsAPage-1)/itemsAPage)}
	p.Page, _ = strconv.Atoi(r.FormValue(param)) // anything else is the first
	p.Page = min(max(p.Page, 1), p.Pages)
	if p.Page > 1 {
		p.First, p.Previous = link(r, param, 1, anchor), link(r, param, p.Page-1, anchor)
	}
	if p.Page < p.Pages {
		p.Next, p.Last = link(r, param, p.Page+1, anchor), link(r, param, p.Pages, anchor)
	}
	return p
}

// start returns how many items are on the pages before.
func (p pager) start() int { return (p.Page - 1) * itemsAPage }

func link(r *http.Request, param string, value int, anchor string) string {
	query := r.URL.Query()
	query.Set(param, strconv.Itoa(value))
	return "?" + query.Encode() + "#" + anchor
}
