"""From words to a code: phrase rules, patterns, lists and checksums."""
