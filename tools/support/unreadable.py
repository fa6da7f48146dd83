"""The kinds of file that no tool can read, and what to do with each instead."""

# What to tell the person, and the suffixes that it is for.
ADVICE = {
    "It is compressed. Unpack it, and attach the file inside.": ".gz .bz2 .xz .zst .lz4 .br .z",
    "It is an archive. Unpack it, and attach the files inside.": ".zip .tar .tgz .tbz2 .txz .7z .rar",
    "This image format cannot be read. Export it as JPEG or PNG.": ".heic .heif .jxl .psd .dng .cr2 .cr3 .nef .arw",
    "This document format cannot be read. Save it as DOCX or PDF.": ".doc .dot .dotx .docm .rtf .odt .pages .wpd .wps",
    "Slides cannot be read. Export them as PDF.": ".ppt .pptx .pps .ppsx .odp",
    "This format cannot be read. Convert it to PDF.": ".epub .mobi .azw3 .djvu .xps .oxps .one .pub .vsdx .msg",
    "This spreadsheet format cannot be read. Export it as XLSX or CSV.": ".numbers .xlsb",
    "This data format cannot be read. Export its tables as CSV.": (
        ".parquet .feather .arrow .avro .orc .duckdb .mdb .accdb .dbf .sav .dta .sas7bdat .rds .rdata .pkl .npy .h5"
    ),
    "It is a Windows event log. In Event Viewer, save it as CSV or text.": ".evtx .evt",
    "It is a systemd journal. Save the output of journalctl --file as text.": ".journal",
    "It is a packet capture. In Wireshark, export it as CSV or plain text.": ".pcap .pcapng",
    "Sound cannot be read. Attach a transcript.": ".mp3 .m4a .wav .aac .flac .ogg .opus",
    "Video cannot be read. Attach a transcript, or a still as JPEG or PNG.": ".mp4 .m4v .mov .avi .mkv .webm",
}
BY_SUFFIX = {suffix: advice for advice, suffixes in ADVICE.items() for suffix in suffixes.split()}
OTHERWISE = "It is not text, or a kind of file that can be read. Export it as PDF, CSV, plain text or PNG."
