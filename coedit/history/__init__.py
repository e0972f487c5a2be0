"""Attribution of commits: notes, blame, sharing and stats."""
