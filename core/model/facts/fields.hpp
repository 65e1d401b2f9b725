#pragma once

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

// A fact is a plain struct that holds everything that one sentence of a report will say. Its members are written into
// the results under their own names, so these macros only have to list them (see support/fields.hpp).

#define AORTA_ONE_FIELD(r, field, member) field(BOOST_PP_STRINGIZE(member), member);

// For a struct that is only ever of one kind.
#define AORTA_FIELDS(...)                                                                \
  template <typename Binder>                                                             \
  void fields(Binder& field) {                                                           \
    BOOST_PP_SEQ_FOR_EACH(AORTA_ONE_FIELD, field, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
  }

// For one alternative of a std::variant. Its "type" tells readers of the JSON which one it is.
#define AORTA_FACT(type, ...)                                                                        \
  template <typename Binder>                                                                         \
  void fields(Binder& field) {                                                                       \
    field.written("type", static_cast<const char*>(type));                                           \
    __VA_OPT__(BOOST_PP_SEQ_FOR_EACH(AORTA_ONE_FIELD, field, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))) \
  }
