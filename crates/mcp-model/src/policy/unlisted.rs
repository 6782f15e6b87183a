//! Programs that download what they run from a place for which `allowServers` has no kind of pattern.

use mcp_env_translate::Template;

/// What the line downloads with no exact version, if anything.
///
/// # Errors
/// If it is given code, which may download anything.
pub(super) fn floating_download(
    program: &str,
    args: &[Template],
) -> Result<Option<String>, &'static str> {
    let words: Vec<String> = args.iter().map(ToString::to_string).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let code_flags: &[&str] = match program {
        "node" | "bun" => &["-e", "--eval", "-p", "--print"],
        "ruby" | "perl" => &["-e"],
        "py" => &["-c"],
        _ if program.starts_with("python") => &["-c"],
        _ => &[],
    };
    let mut own_flags = words.iter().take_while(|word| word.starts_with('-'));
    if own_flags.any(|flag| code_flags.contains(&flag.split('=').next().unwrap_or_default()))
        || (program == "deno" && words.first() == Some(&"eval"))
    {
        return Err("its program is given code to run");
    }
    let (kind, rest) = match (program, &words[..]) {
        ("dnx", rest) | ("dotnet", ["dnx", rest @ ..] | ["tool", "exec", rest @ ..]) => {
            ("nuget:", rest)
        }
        ("go", ["run", rest @ ..]) => ("go:", rest),
        ("deno", rest) => ("", rest),
        _ => return Ok(None),
    };
    let is_download = |word: &str| match program {
        "go" => word.contains('@'),
        "deno" => ["jsr:", "http:", "https:"].iter().any(|start| word.starts_with(start)),
        _ => !word.starts_with('-'),
    };
    let Some(spec) = rest.iter().find(|word| is_download(word)) else { return Ok(None) };
    let flagged = rest
        .iter()
        .take_while(|word| **word != "--")
        .skip_while(|word| **word != "--version")
        .nth(1);
    let version = flagged
        .filter(|_| kind == "nuget:")
        .copied()
        .or(spec.rsplit_once('@').map(|(_, version)| version))
        .unwrap_or_default();
    let numbers = version.trim_start_matches('v').split(['.', '-', '+', '/']).take(3);
    let is_exact = numbers.filter(|number| number.parse::<u64>().is_ok()).count() == 3
        && !version.contains('*');
    Ok((!is_exact).then(|| format!("{kind}{}", crate::secret::redact("", spec))))
}
