//! What is wrong with a piece of input.

/// Something wrong with the record at an offset in a batch's text.
#[derive(Clone)]
pub(super) struct Fault {
    pub offset: usize,
    pub cause: String,
}

/// The start of some text from the input, safe to show on a terminal.
#[cold]
pub(super) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}
