//! Reads what `git ls-remote` says about a base's `ref`.

use std::collections::BTreeMap;

/// What a base's repository has today.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upstream {
    /// The commit that the `ref` names. It is `None` if the `ref` is itself a commit, or is gone.
    pub commit: Option<String>,
    /// If the `ref` is a tag, the highest one above it that has the same form, as `v4` for `v3`.
    pub newer_tag: Option<String>,
}

impl Upstream {
    pub(super) fn read(listing: &str, reference: &str) -> Self {
        let mut commits = BTreeMap::new();
        for (commit, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            commits.insert(name, commit);
        }
        let as_tag = format!("refs/tags/{reference}");
        // An annotated tag is listed twice, and the name that ends in `^{}` has its commit.
        let spellings = [
            format!("{as_tag}^{{}}"),
            as_tag.clone(),
            format!("refs/heads/{reference}"),
            format!("{reference}^{{}}"),
            reference.to_owned(),
        ];
        let commit = spellings.iter().find_map(|name| commits.get(name.as_str()));
        let mut newer_tag = None;
        if commits.contains_key(as_tag.as_str()) {
            let tags = commits.keys().filter_map(|name| name.strip_prefix("refs/tags/"));
            newer_tag = highest_above(reference, tags);
        }
        Self { commit: commit.map(|commit| (*commit).to_owned()), newer_tag }
    }
}

fn highest_above<'t>(current: &'t str, tags: impl Iterator<Item = &'t str>) -> Option<String> {
    let is_in_number = |c: char| c.is_ascii_digit() || c == '.';
    let prefix = current.trim_end_matches(is_in_number);
    let current_version = &current[prefix.len()..];
    if current_version.is_empty() {
        return None;
    }
    let numbers = |version: &str| -> Vec<u64> {
        version.split('.').filter_map(|number| number.parse().ok()).collect()
    };
    let mut highest = current_version;
    for version in tags.filter_map(|tag| tag.strip_prefix(prefix)) {
        if version.chars().all(is_in_number) && numbers(version) > numbers(highest) {
            highest = version;
        }
    }
    (highest != current_version).then(|| format!("{prefix}{highest}"))
}

#[cfg(test)]
mod tests {
    use super::Upstream;

    const LISTING: &str = "a\tHEAD\nb\trefs/heads/v1\nc\trefs/tags/v2\nd\trefs/tags/v2^{}\n\
        e\trefs/tags/v10\nf\trefs/tags/v11-rc1\ng\trefs/tags/other-12\n";

    #[test]
    fn a_tag_moves_only_to_a_release_of_its_own_form() {
        let upstream = Upstream::read(LISTING, "v2");
        assert_eq!(upstream.commit.as_deref(), Some("d"));
        assert_eq!(upstream.newer_tag.as_deref(), Some("v10"));
        assert_eq!(Upstream::read(LISTING, "v10").newer_tag, None);
    }

    #[test]
    fn a_branch_that_looks_like_a_version_stays_a_branch() {
        let upstream = Upstream::read(LISTING, "v1");
        assert_eq!((upstream.commit.as_deref(), upstream.newer_tag), (Some("b"), None));
    }
}
