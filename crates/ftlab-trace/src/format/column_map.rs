//! Which of a table's columns is which: `time=ts,op=rw,offset=lba,size=4,read=0,write=1`.

use std::fmt;

use ftlab_core::Op;

const KEYS: [&str; COLUMNS] = ["time", "op", "offset", "size", "volume", "fua", "hint"];
pub(super) const COLUMNS: usize = 7;
const OPS: [Op; 4] = [Op::Read, Op::Write, Op::Trim, Op::Flush];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnMap {
    columns: [Option<String>; COLUMNS],
    /// In the order of [`OPS`]. An operation may have several.
    codes: Vec<(Op, String)>,
}

/// The items of `a=1,b=2`, without padding or quotes; `None` for one that lacks either side.
pub(super) fn pairs(text: &str) -> impl Iterator<Item = Option<(&str, &str)>> {
    let items = text.split(',').filter(|pair| !pair.trim().is_empty());
    items.map(|pair| {
        let sides: [&str; 2] = pair.split_once('=')?.into();
        let sides = sides.map(|side| side.trim().trim_matches(['"', '\'']));
        (!sides.contains(&"")).then(|| sides.into())
    })
}

impl ColumnMap {
    /// `None` for an unknown key, an empty value, a column given twice, or a code given twice.
    pub fn parse(text: &str) -> Option<ColumnMap> {
        let mut map = ColumnMap::default();
        for pair in pairs(text) {
            let (key, value) = pair?;
            let is_key = |known: &str| known.eq_ignore_ascii_case(key);
            match KEYS.into_iter().position(is_key) {
                Some(index) if map.columns[index].is_none() => {
                    map.columns[index] = Some(value.to_owned());
                }
                None if map.op(value.as_bytes()).is_none() => {
                    let op = OPS.into_iter().find(|op| is_key(op.name()))?;
                    map.codes.push((op, value.to_owned()));
                }
                _ => return None,
            }
        }
        map.codes.sort_by_key(|&(op, _)| op as u8);
        (map != ColumnMap::default()).then_some(map)
    }

    /// The name or number given for each of time, op, offset, size, volume, fua and hint.
    pub(super) fn columns(&self) -> [Option<&str>; COLUMNS] {
        self.columns.each_ref().map(Option::as_deref)
    }

    /// The operation that has this code.
    #[inline]
    pub(super) fn op(&self, code: &[u8]) -> Option<Op> {
        let is_code = |(_, known): &&(Op, String)| known.as_bytes().eq_ignore_ascii_case(code);
        self.codes.iter().find(is_code).map(|&(op, _)| op)
    }
}

impl fmt::Display for ColumnMap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let columns = KEYS.into_iter().zip(&self.columns);
        let columns = columns.filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let pairs = columns.chain(self.codes.iter().map(|(op, code)| (op.name(), code)));
        let pairs: Vec<_> = pairs.map(|(key, value)| format!("{key}={value}")).collect();
        formatter.write_str(&pairs.join(","))
    }
}
