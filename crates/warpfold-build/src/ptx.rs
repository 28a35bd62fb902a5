//! Cuts rustc's PTX into one module for each kernel, since the driver compiles a whole module to load any of it.

mod name;

use crate::error::{Error, Result};
use name::kernel_type;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What `arch` expects every module to have.
const SHARED_MEMORY: &str = ".extern .shared .align 16 .b8 warpfold_shared[];\n";
const PANIC_RECORD: &str = ".visible .global .align 16 .b64 warpfold_panic[2];\n";

const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Starts the comment in which `arch` leaves a kernel's key and launch bounds.
const STAMP: &str = "// warpfold_kernel ";

pub struct Module {
    /// The entry's name, such as `warpfold_Scan_Slice_i32_Sum_0123456789abcdef`.
    pub entry: String,
    /// The kernel's type.
    pub kernel: String,
    /// For every architecture at once, and without a version or a target. `warpfold::registry` adds those, and picks
    /// among the lines that start with a comment such as `/*sm_90*/`.
    pub ptx: String,
    /// What rustc calls the entry.
    symbol: String,
}

/// A top-level function, prototype or variable, without its comments and indentation.
#[derive(Default)]
struct Definition<'a> {
    text: String,
    stamp: Option<&'a str>,
}

/// Returns the modules of all parts by key.
pub fn split(parts: &[String]) -> Result<BTreeMap<u64, Module>> {
    let mut modules = BTreeMap::<_, Module>::new();
    for part in parts {
        for (key, module) in split_part(part)? {
            // Two parts, or two crates, may each instantiate one kernel.
            match modules.get(&key) {
                Some(earlier) if mangled_path(&earlier.symbol) == mangled_path(&module.symbol) => {}
                Some(earlier) => return Err(Error::SameKey(earlier.kernel.clone(), module.kernel)),
                None => drop(modules.insert(key, module)),
            }
        }
    }
    Ok(modules)
}

fn split_part(ptx: &str) -> Result<Vec<(u64, Module)>> {
    let (header, definitions) = parse(ptx);
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (index, definition) in definitions.iter().enumerate() {
        by_name.entry(definition.name()).or_default().push(index);
    }

    let mut modules = Vec::new();
    for (index, definition) in definitions.iter().enumerate() {
        let Some(stamp) = definition.stamp else { continue };
        let numbers: Vec<u64> = stamp.split(' ').map_while(|number| number.parse().ok()).collect();
        let [key, max_threads, min_blocks] = numbers[..] else {
            return Err(Error::UnknownPtx(format!("the stamp `{stamp}`")));
        };

        let kernel = kernel_type(definition.name());
        let entry = name::entry(&kernel, key);
        let mut body = String::new();
        for needed in reachable(index, &definitions, &by_name) {
            if needed == index {
                let bounds = format!(
                    "\n.maxntid {max_threads}\n/*sm_90*/.minnctapersm {min_blocks}\n/*sm_75*/.minnctapersm 1\n{{"
                );
                let visible = if definition.text.starts_with(".entry") { ".visible " } else { "" };
                body += visible;
                body += &definition.text.replace(definition.name(), &entry).replacen("\n{", &bounds, 1);
            } else if definitions[needed].is_missing() {
                return Err(Error::HostSymbol { kernel, symbol: definitions[needed].name().to_owned() });
            } else if definitions[needed].name() != definition.name() {
                body += &definitions[needed].text;
            }
        }
        let panic_record = if body.contains("warpfold_panic") { PANIC_RECORD } else { "" };
        let ptx = [&header, SHARED_MEMORY, panic_record, &body].concat();
        modules.push((key, Module { entry, kernel, ptx, symbol: definition.name().to_owned() }));
    }
    Ok(modules)
}

fn parse(ptx: &str) -> (String, Vec<Definition<'_>>) {
    let (mut header, mut definitions, mut current) = (String::new(), Vec::new(), Definition::default());
    let mut in_body = false;
    let mut in_section = false;
    for line in ptx.lines() {
        // The naked functions that keep the entries alive come out as ELF sections, which are no PTX.
        if in_section || line.starts_with(".pushsection") {
            in_section = line != ".popsection";
            continue;
        }
        current.stamp = current.stamp.or(line.trim_start().strip_prefix(STAMP));
        current.text.extend(define_register(line));
        let code = line.split_once("//").map_or(line, |(code, _)| code).trim();
        if code.starts_with(".address_size") {
            header.extend([code, "\n"]);
        } else if !(code.is_empty() || code.starts_with(".version") || code.starts_with(".target")) {
            current.text.extend([code, "\n"]);
            // Only a function's own braces stand at the start of a line.
            in_body |= line == "{";
            if line == "}" || (!in_body && code.ends_with(';')) {
                definitions.push(std::mem::take(&mut current));
                in_body = false;
            }
        }
    }
    (header, definitions)
}

/// LLVM emits only a comment for an undefined value, such as the payload of a `None`. ptxas then takes the register to
/// hold its value from the last turn of every loop around it, and spills. An instruction ends that life.
fn define_register(line: &str) -> Option<String> {
    let register = line.trim_start().strip_prefix("// implicit-def: ")?;
    let kind = match register.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%p" => "pred",
        "%rs" => "b16",
        "%r" => "b32",
        "%rd" => "b64",
        _ => return None,
    };
    Some(format!("mov.{kind} {register}, 0;\n"))
}

impl Definition<'_> {
    /// The first identifier, other than that of a function's return value.
    fn name(&self) -> &str {
        identifiers(&self.text).find(|name| !name.starts_with("func_retval")).unwrap_or_default()
    }

    /// Whether it only declares something that neither the module nor the driver defines.
    fn is_missing(&self) -> bool {
        self.text.starts_with(".extern") && !DRIVER_FUNCTIONS.contains(&self.name())
    }
}

/// The words that are no directive, register or number.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '.' | '%')));
    words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '$')))
}

/// The definitions that `root` needs, itself included, in their original order.
fn reachable(root: usize, definitions: &[Definition], by_name: &HashMap<&str, Vec<usize>>) -> BTreeSet<usize> {
    let (mut needed, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(index) = pending.pop() {
        if needed.insert(index) {
            let names = identifiers(&definitions[index].text).filter(|word| !word.contains('.'));
            pending.extend(names.filter_map(|name| by_name.get(name)).flatten());
        }
    }
    needed
}

/// A generic function's symbol, up to the `E` that ends its arguments, after which only the instantiating crate
/// follows. Demangling would also drop what tells apart two types of one name.
fn mangled_path(symbol: &str) -> &str {
    let mut prefixes = symbol.match_indices('E').map(|(end, _)| &symbol[..=end]);
    prefixes.find(|prefix| rustc_demangle::try_demangle(prefix).is_ok()).unwrap_or(symbol)
}

#[cfg(test)]
mod tests;
