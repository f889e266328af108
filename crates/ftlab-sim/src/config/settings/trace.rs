//! How a trace file is read, shaped and fitted to the device.

use ftlab_trace::Format;

use super::*;

choices!(Volumes { Separate = "separate", Shared = "shared" });
choices!(Fit {
    Error = "error",
    Fold = "fold",
    Compact = "compact",
    Grow = "grow",
    Active = "active",
});

impl Named for Format {
    fn all() -> &'static [Self] {
        Format::all()
    }

    fn name(self) -> &'static str {
        Format::name(self)
    }

    fn named(text: &str) -> Option<Self> {
        Format::named(text)
    }
}

settings!(TraceSettings, "trace." {
    /// The file's format; `--format` sets it.
    format: Option<Format> = "auto", Auto(one_of::<Format>());
    /// For a trace larger than the device: stop (`error`), take addresses modulo the capacity
    /// (`fold`), pack the touched regions (`compact`) or `grow` the device. `active` always packs,
    /// and sizes the device to what is left.
    fit: Fit = "error", one_of::<Fit>();
    /// The size of the regions that `compact` and `active` keep whole.
    region: Option<u64> = "auto", Auto(sectors(1 << 40));
    /// A trace's volumes lie side by side (`separate`), or overwrite each other (`shared`).
    volumes: Volumes = "separate", one_of::<Volumes>();
});

pub(super) fn unused(settings: &Settings, is_file: bool) -> Vec<Unused> {
    let fit = settings.trace.fit;
    vec![
        (
            !is_file,
            &["trace.format", "trace.region", "trace.volumes"],
            "it is for trace files",
        ),
        (
            fit != Fit::Compact && fit != Fit::Active,
            &["trace.region"],
            "it needs trace.fit=compact or active",
        ),
        (
            fit == Fit::Active,
            &["geometry.blocks", "geometry.capacity"],
            "trace.fit=active sizes the device",
        ),
    ]
}
