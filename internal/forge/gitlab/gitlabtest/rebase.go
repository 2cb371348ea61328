package gitlabtest

// AllowRebase selects the merge method "Fast-forward merge", which forge.MethodRebase needs.
func (s *Server) AllowRebase() {
	s.UpdateSettings(func(settings *Settings) { settings.FastForward = true })
}
