//! What a kernel is called, in errors and in profilers.

/// The longest that the readable part of an entry's name gets.
const MAX_READABLE: usize = 80;

/// `K`, from the symbol of `entry::<K>`.
pub fn kernel_type(symbol: &str) -> String {
    let path = format!("{:#}", rustc_demangle::demangle(symbol));
    path.split_once("::entry::<").and_then(|(_, rest)| rest.strip_suffix('>')).unwrap_or(&path).to_owned()
}

/// The words of a kernel's type, without module paths, and then the key, which alone makes it unique.
pub fn entry(kernel: &str, key: u64) -> String {
    let mut readable = String::new();
    for word in words(kernel) {
        readable.extend(word.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).chain(['_']));
    }
    readable.truncate(MAX_READABLE);
    format!("warpfold_{}_{key:016x}", readable.trim_end_matches('_'))
}

/// A closure goes by its line. A plain output slice goes unsaid, since nearly every kernel has one.
fn words(kernel: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = kernel;
    while !rest.is_empty() {
        let end = rest.find(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | ':'))).unwrap_or(rest.len());
        let (path, after) = rest.split_at(end);
        rest = match path {
            "" if after.starts_with('{') => after.split_once('}').unwrap_or_default().1,
            "" => &after[after.ceil_char_boundary(1)..],
            "warpfold_kernels::sink::SliceMut" => past_arguments(after),
            "warpfold_kernels::closure::Closure" | "warpfold_kernels::closure::With" => {
                // Its first arguments are the line, the column and a hash.
                let mut arguments = after.trim_start_matches('<').splitn(4, ", ");
                words.extend(["closure", arguments.next().unwrap_or_default()]);
                past_arguments(after)
            }
            _ => {
                words.extend(path.rsplit("::").find(|name| !name.is_empty()));
                after
            }
        };
    }
    words
}

/// What follows the `<..>` with which `text` starts.
fn past_arguments(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0
    });
    end.and_then(|end| text[end..].strip_prefix('>')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readable(kernel: &str) -> String {
        let name = entry(&kernel.replace('$', "warpfold_kernels::"), 255);
        name.strip_prefix("warpfold_").unwrap().strip_suffix("_00000000000000ff").unwrap().to_owned()
    }

    #[test]
    fn a_name_shows_the_source_the_item_and_the_operator() {
        let scan = "$device::scan::Scan<$source::slice::Slice<i32>, $sink::SliceMut<a::P<i32>>, $ops::arithmetic::Sum>";
        assert_eq!(readable(scan), "Scan_Slice_i32_Sum");
        assert_eq!(readable("a::Reduce<a::Slice<([u8; 3], &a::Größe)>, a::f::{closure#0}::Op>"), {
            "Reduce_Slice_u8_3_Gr__e_f_Op"
        });
    }

    #[test]
    fn a_closure_goes_by_its_line() {
        let find =
            "a::Find<a::Map<a::Slice<u8>, $closure::Closure<25, 9, 230765, (u8, u8), a::f<u8>::{closure#0}>>, a::X>";
        assert_eq!(readable(find), "Find_Map_Slice_u8_closure_25_X");
    }

    #[test]
    fn a_long_name_is_cut_and_keeps_its_key() {
        let name = readable(&format!("a::Copy<{}u8{}>", "a::Map<".repeat(500), ">".repeat(500)));
        assert_eq!(name, format!("Copy{}", "_Map".repeat(19)));
    }
}
