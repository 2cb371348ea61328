package azuretest

func (s *Server) startThread(p *pullRequest, by, text, kind string) object {
	thread := object{"id": len(p.threads) + 1, "comments": []object{}}
	p.threads = append(p.threads, thread)
	s.appendThreadComment(thread, by, text, kind)
	return thread
}

func (s *Server) appendThreadComment(thread object, by, text, kind string) object {
	comments := thread["comments"].([]object)
	comment := object{"id": len(comments) + 1, "author": encodeIdentity(by), "content": text, "commentType": kind, "publishedDate": s.now()}
	thread["comments"] = append(comments, comment)
	return comment
}

func (s *Server) createThread(c *apiRequest, p *pullRequest) any {
	var body struct{ Comments []struct{ Content string } }
	if c.decodeBody(&body); len(body.Comments) != 1 {
		return newBadRequestError("A thread starts with one comment.")
	}
	return s.startThread(p, c.login, body.Comments[0].Content, "text")
}

func (s *Server) createReply(c *apiRequest, p *pullRequest) any {
	var body struct{ Content string }
	c.decodeBody(&body)
	if id := parseInt(c.PathValue("thread")); id >= 1 && id <= len(p.threads) {
		return s.appendThreadComment(p.threads[id-1], c.login, body.Content, "text")
	}
	return newNotFoundError("The thread")
}
