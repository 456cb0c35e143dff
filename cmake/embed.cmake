# Script mode: writes FILES into OUTPUT as the definition of offblas::FUNCTION(), declared in HEADER.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"${HEADER}\"

const offblas::EmbeddedFiles& offblas::${FUNCTION}() {
  static const auto* files = new EmbeddedFiles{
${entries}  };
  return *files;
}
")
